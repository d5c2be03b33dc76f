// Loaded into every Node process. It is the guard that the switches ask: it turns one mutant on,
// or records who asks in which test.
const { appendFileSync, constants, readFileSync } = require('node:fs');

const { GOESRED_SETTING, GOESRED_TRACE: tracePath, GOESRED_WORKSPACE: workspace } = process.env;
// By O_ASYNC the confinement knows the trace, and lets the call through at once.
const asynchronous = process.platform === 'linux' ? 0x2000 : 0;
const appending = constants.O_WRONLY | constants.O_APPEND | constants.O_CREAT | asynchronous;
// The file and title of each test that is running, where hooks or a reporter keep track.
const running = (process.goesredRunning = new Map());
// The probes that are in the trace already, by file and then by title.
const written = new Map();

function record(probe, file, title) {
  if (!written.has(file)) written.set(file, new Map());
  const titles = written.get(file);
  if (!titles.has(title)) titles.set(title, new Set());
  const probes = titles.get(title);
  if (probes.has(probe)) return;
  probes.add(probe);
  const unit = file?.startsWith(workspace) ? file.slice(workspace.length + 1) : '';
  appendFileSync(tracePath, `${probe}\t${unit}\t${title ?? ''}\n`, { flag: appending });
}

function trace(probe, global) {
  const vitest = global.__vitest_worker__;
  const jest = global[Symbol.for('$$jest-matchers-object')]?.state;
  if (vitest) {
    const task = vitest.current;
    record(probe, vitest.filepath, task?.type === 'test' && !task.concurrent ? task.name : '');
  } else if (jest) {
    record(probe, jest.testPath, jest.currentTestName);
  } else if (running.size) {
    for (const [file, title] of running.values()) record(probe, file, title);
  } else {
    record(probe, ownFile, '');
  }
}

// A runner that stays may run production code itself, as a plugin or `globalSetup` does. That code
// keeps the mutant that it first met, and never meets a later one.
const askedByRunner = new Set();
let runnersGlobal = globalThis;
let chosen = new Set();

// Takes up the current setting, and gives it. A process that stays does so for each run.
function obey() {
  const setting = GOESRED_SETTING && readFileSync(GOESRED_SETTING, 'utf8');
  written.clear();
  // Without the guard, a process whose environment was cleared fails, and its test is then noticed.
  if (!setting) return setting;
  // A list, such as `3,7,`, turns several mutants on, and records the ones that are asked.
  const [isTracing, isList] = [setting === 'trace', setting.includes(',')];
  chosen = new Set(setting.split(',').filter(Boolean).map(Number));
  process.goesredOn = (probe, global) => {
    if (global === runnersGlobal) askedByRunner.add(probe);
    const isOn = chosen.has(probe);
    if (isTracing || (isOn && isList)) trace(probe, global);
    return isOn;
  };
  return setting;
}

const setting = obey();
module.exports = {
  obey,
  isMutantInRunner: () => [...chosen].some((probe) => askedByRunner.has(probe)),
  // For a process whose tests share its globals, once the runner itself has loaded.
  endRunnersPart: () => void (runnersGlobal = null),
};

// node:test gives each file a process. What that process starts in turn is no test file.
const isTestFile = process.env.NODE_TEST_CONTEXT && !process.env.GOESRED_IN_TEST_FILE;
const ownFile = isTestFile ? process.argv[1] : '';
if (isTestFile && setting === 'trace' && require('node:worker_threads').isMainThread) {
  process.env.GOESRED_IN_TEST_FILE = '1';
  const { beforeEach, afterEach } = require('node:test');
  beforeEach((test) => void running.set(test, [ownFile, test.name]));
  afterEach((test) => void running.delete(test));
}
