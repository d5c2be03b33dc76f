// A reporter for Mocha: one line of JSON as each test starts, and one as it ends.
const { appendFileSync } = require('node:fs');

const { GOESRED_REPORT: path } = process.env;

module.exports = function Reporter(runner) {
  const numbers = new Map();
  const write = (test, status, error) => {
    if (!numbers.has(test)) numbers.set(test, numbers.size);
    const line = {
      file: test.file,
      ancestorTitles: test.titlePath().slice(0, -1),
      title: test.title,
      number: numbers.get(test),
      status,
      failureMessages: error ? [String(error.stack ?? error)] : [],
      duration: test.duration,
    };
    appendFileSync(path, `${JSON.stringify(line)}\n`);
  };
  runner.on('test', (test) => {
    process.goesredRunning.set(runner, [test.file, test.title]);
    write(test, 'started');
  });
  runner.on('test end', () => process.goesredRunning.delete(runner));
  runner.on('pass', (test) => write(test, 'passed'));
  runner.on('pending', (test) => write(test, 'skipped'));
  runner.on('fail', (failed, error) => {
    const test = failed.type === 'hook' ? failed.ctx?.currentTest : failed;
    if (test?.file) write(test, 'failed', error);
  });
};
