// A reporter for Mocha: one line of JSON as each test starts, and one as it ends.
const { appendFileSync, readFileSync } = require('node:fs');

const { GOESRED_REPORT: path } = process.env;

// Mocha's own `--grep` would be combined with the project's `invert` or `fgrep`.
function keepOnly(pattern, suite) {
  suite.tests = suite.tests.filter((test) => pattern.test(test.fullTitle()));
  suite.suites.forEach((inner) => keepOnly(pattern, inner));
}

module.exports = function Reporter(runner) {
  const { pattern } = JSON.parse(readFileSync(process.env.GOESRED_REQUEST, 'utf8'));
  if (pattern) keepOnly(new RegExp(pattern), runner.suite);
  const numbers = new Map();
  const write = (test, status, error, isInSetUp = false) => {
    if (!numbers.has(test)) numbers.set(test, numbers.size);
    const line = {
      file: test.file,
      ancestorTitles: test.titlePath().slice(0, -1),
      title: test.title,
      number: numbers.get(test),
      status,
      failureMessages: error ? [String(error.stack ?? error)] : [],
      isInSetUp,
      duration: test.duration,
    };
    appendFileSync(path, `${JSON.stringify(line)}\n`);
  };
  runner.on('test', (test) => {
    process.goesredRunning.set(runner, [test.file, test.title]);
    write(test, 'started');
  });
  runner.on('test end', () => process.goesredRunning.delete(runner));
  runner.on('end', () => process.goesredOnEnd?.());
  runner.on('pass', (test) => write(test, 'passed'));
  runner.on('pending', (test) => write(test, 'skipped'));
  runner.on('fail', (failed, error) => {
    const test = failed.type === 'hook' ? failed.ctx?.currentTest : failed;
    if (test?.file) write(test, 'failed', error, test !== failed && failed.title.startsWith('"before'));
  });
};
