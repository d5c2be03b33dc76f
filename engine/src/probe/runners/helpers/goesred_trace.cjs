// Loaded into every Node process. Records which scopes of the production code run, in which test.
const { appendFileSync } = require('node:fs');

const { GOESRED_TRACE: trace, GOESRED_WORKSPACE: workspace } = process.env;
const written = new Set();
// The file and title of each test that is running, where hooks or a reporter keep track.
const running = (process.goesredRunning = new Map());

function currentTests(global) {
  const vitest = global.__vitest_worker__;
  if (vitest) {
    const task = vitest.current;
    return [[vitest.filepath, task?.type === 'test' && !task.concurrent ? task.name : '']];
  }
  const jest = global[Symbol.for('$$jest-matchers-object')]?.state;
  if (jest) return [[jest.testPath, jest.currentTestName]];
  return running.size ? running.values() : [[ownFile, '']];
}

process.goesredReach = (scope, global) => {
  for (const [file, title] of currentTests(global)) {
    const unit = file?.startsWith(workspace) ? file.slice(workspace.length + 1) : '';
    const line = `${scope}\t${unit}\t${title ?? ''}\n`;
    if (!written.has(line)) appendFileSync(trace, line);
    written.add(line);
  }
};

// node:test gives each file a process. What that process starts in turn is no test file.
const isTestFile = process.env.NODE_TEST_CONTEXT && !process.env.GOESRED_IN_TEST_FILE;
const ownFile = isTestFile ? process.argv[1] : '';
if (isTestFile && process.env.GOESRED_IS_TRACING && require('node:worker_threads').isMainThread) {
  process.env.GOESRED_IN_TEST_FILE = '1';
  const { beforeEach, afterEach } = require('node:test');
  beforeEach((test) => void running.set(test, [ownFile, test.name]));
  afterEach((test) => void running.delete(test));
}
