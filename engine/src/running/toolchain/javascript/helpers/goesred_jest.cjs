// Keeps Jest and its transformed files from one run to the next. Jest itself gives each test file
// fresh modules and globals. Arguments: the folder of the `jest` package, and its flags.
const { realpathSync, writeFileSync } = require('node:fs');
const { createRequire } = require('node:module');
const warm = require('./goesred_warm.cjs');

const [folder, ...flags] = process.argv.slice(2);
const MOST_HEAP_BYTES = 1 << 30;
// A test file gets these as they are, so what it does to them would outlast it.
const SHARED = ['fs', 'fs/promises', 'path', 'os', 'child_process', 'http', 'https', 'net', 'crypto'];

// As Jest's own command does.
process.env.NODE_ENV ??= 'test';
process.setMaxListeners(0);
const jest = require(realpathSync(folder));

const resources = () => process.getActiveResourcesInfo().filter((kind) => !/Pipe|Req/.test(kind));

// Gives a function that says whether all that a run could leave behind is as it is now.
function watchState() {
  const [folder, open] = [process.cwd(), resources().length];
  const functions = SHARED.map((name) => require(name)).flatMap((module) =>
    Object.entries(Object.getOwnPropertyDescriptors(module))
      // Jest itself wraps these two, once.
      .filter(([name, { value }]) => typeof value === 'function' && !/^close(Sync)?$/.test(name))
      .map(([name, { value }]) => ({ module, name, value })),
  );
  return () =>
    process.cwd() === folder &&
    resources().length <= open &&
    functions.every(({ module, name, value }) => module[name] === value);
}

// The usual reporter leaves a timer, which would count as state.
const runCommand = (paths, pattern) =>
  jest.run(['--reporters=summary', ...flags, ...(pattern ? [`--testNamePattern=${pattern}`] : []), ...paths]);

// Half of a short run of Jest's command goes to reading the settings, listing the project's files
// and printing. This does the first two once. It gives nothing for settings that need the command.
async function directRunner(firstPaths) {
  const ofJest = createRequire(`${realpathSync(folder)}/package.json`);
  const ofCore = createRequire(ofJest.resolve('@jest/core'));
  // Jest 29 does not export it.
  const buildArgv = ofJest('jest-cli').buildArgv ?? createRequire(ofJest.resolve('jest-cli'))('./run').buildArgv;
  const options = await buildArgv([...flags, ...firstPaths]);
  const { globalConfig, configs } = await ofCore('jest-config').readConfigs(options, options.projects ?? [process.cwd()]);
  const isPlain = ({ globalSetup, globalTeardown, filter }) => !globalSetup && !globalTeardown && !filter;
  if (![globalConfig, ...configs].every(isPlain) || options.selectProjects || options.ignoreProjects) return;
  const Runtime = ofCore('jest-runtime').default;
  const contexts = await Promise.all(configs.map((config) => Runtime.createContext(config, { maxWorkers: 1, watchman: false })));
  const [{ TestWatcher }, { formatTestResults }] = [ofCore('jest-watcher'), ofCore('@jest/test-result')];

  return async (paths, pattern) => {
    const testNamePattern = pattern ?? globalConfig.testNamePattern;
    const scheduler = await jest.createTestScheduler({ ...globalConfig, reporters: [], testNamePattern }, {});
    const tests = contexts.flatMap((context) => new jest.SearchSource(context).findTestsByPaths(paths).tests);
    const results = await scheduler.scheduleTests(tests, new TestWatcher({ isWatchMode: false }));
    writeFileSync(options.outputFile, JSON.stringify(formatTestResults(results)));
  };
}

let run;

warm.serve(async ({ paths, pattern }) => {
  const isAsBefore = watchState();
  // The command says best what is wrong with the settings.
  run ??= (await directRunner(paths).catch(() => {})) ?? runCommand;
  await run(paths, pattern);
  await new Promise(setImmediate);
  return isAsBefore() && process.memoryUsage().heapUsed < MOST_HEAP_BYTES;
});
