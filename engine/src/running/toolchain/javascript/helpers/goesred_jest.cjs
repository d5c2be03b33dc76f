// Keeps Jest and its transformed files from one run to the next. Jest itself gives each test file
// fresh modules and globals. Arguments: the folder of the `jest` package, and its flags.
const { realpathSync } = require('node:fs');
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

warm.serve(async ({ paths, pattern }) => {
  const isAsBefore = watchState();
  await jest.run([...flags, ...(pattern ? [`--testNamePattern=${pattern}`] : []), ...paths]);
  await new Promise(setImmediate);
  return isAsBefore() && process.memoryUsage().heapUsed < MOST_HEAP_BYTES;
});
