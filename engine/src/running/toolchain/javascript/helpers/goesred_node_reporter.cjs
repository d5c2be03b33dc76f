// A reporter for node:test: one line of JSON for each test.
const { resolve } = require('node:path');

module.exports = async function* report(events) {
  const titles = [];
  let lastFailure = '';
  for await (const { type, data } of events) {
    if (type === 'test:start') titles.splice(data.nesting, Infinity, data.name);
    if (type === 'test:stderr') process.stderr.write(data.message);
    if (type !== 'test:pass' && type !== 'test:fail') continue;

    const { error, duration_ms: duration, type: kind } = data.details;
    const cause = error?.cause ?? error;
    if (error?.failureType === 'testCodeFailure' || error?.failureType === 'hookFailed') {
      lastFailure = String(cause?.stack ?? cause);
    } else if (error && error.failureType !== 'subtestsFailed') {
      lastFailure = cause?.code === 'ERR_ASSERTION' ? cause.stack : `InternalError: ${error.message}`;
    }
    if (kind === 'suite') continue;

    // A file is reported as a test when it declares none, or when its process fails.
    const isFile = data.nesting === 0 && resolve(data.name) === data.file;
    const status = data.skip || data.todo ? 'skipped' : error ? 'failed' : 'passed';
    const line = {
      file: data.file,
      ancestorTitles: titles.slice(0, data.nesting),
      title: data.name,
      status: isFile ? `file-${status}` : status,
      failureMessages: error ? [lastFailure] : [],
      isInSetUp: error?.failureType === 'hookFailed' && /before/.test(error.message),
      duration,
    };
    yield `${JSON.stringify(line)}\n`;
  }
};
