// Keeps Jest and its transformed files from one run to the next. Jest itself gives each test file
// fresh modules and globals. Arguments: the folder of the `jest` package, and its flags.
const { mkdirSync, readFileSync, realpathSync, rmSync } = require('node:fs');
const { join } = require('node:path');
const { createInterface } = require('node:readline');
const guard = require('./goesred_trace.cjs');

const [folder, ...flags] = process.argv.slice(2);
const say = (text) => new Promise((done) => process.stdout.write(`\ngoesred: ${text}\n`, done));
const MOST_HEAP_BYTES = 1 << 30;
// A test file gets these as they are, so what it does to them would outlast it.
const SHARED = ['fs', 'fs/promises', 'path', 'os', 'child_process', 'http', 'https', 'net', 'crypto'];

// As Jest's own command does.
process.env.NODE_ENV ??= 'test';
delete process.env.GOESRED_STAY;
process.setMaxListeners(0);
const jest = require(realpathSync(folder));
const temporary = (process.env.TMPDIR = join(process.env.TMPDIR, 'run'));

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

async function run() {
  const { paths, pattern } = JSON.parse(readFileSync(process.env.GOESRED_REQUEST, 'utf8'));
  rmSync(temporary, { recursive: true, force: true });
  mkdirSync(temporary);
  guard.obey();
  const isAsBefore = watchState();
  await say('the run began');
  await jest.run([...flags, ...(pattern ? [`--testNamePattern=${pattern}`] : []), ...paths]);
  await new Promise(setImmediate);
  // Production code that ran outside a test file, as in `globalSetup`, would keep its first mutant.
  const canStay = isAsBefore() && !guard.hasRunHere() && process.memoryUsage().heapUsed < MOST_HEAP_BYTES;
  if (canStay) return say('the run ended with 0');
  process.exit();
}

createInterface(process.stdin).on('line', (order) => {
  if (order === 'stop') process.exit(1);
  run().catch((error) => {
    console.error(error);
    process.exit(1);
  });
});
