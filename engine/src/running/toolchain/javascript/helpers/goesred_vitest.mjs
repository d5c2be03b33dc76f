// Keeps Vitest and its compiled modules from one run to the next. Each test file still gets a new
// worker, which reads the guard's setting anew. Arguments: Vitest's `node` module, and its flags.
import { mkdirSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { pathToFileURL } from 'node:url';
import guard from './goesred_trace.cjs';

const [module, ...flags] = process.argv.slice(2);
const say = (text) => new Promise((done) => process.stdout.write(`\ngoesred: ${text}\n`, done));

// As Vitest's own command does.
Object.assign(process.env, { TEST: 'true', VITEST: 'true' });
process.env.NODE_ENV ??= 'test';
delete process.env.GOESRED_STAY;

const { createVitest, parseCLI } = await import(pathToFileURL(module).href);
const vitest = await createVitest('test', parseCLI(['vitest', ...flags]).options);
const isIsolated = ({ config }) =>
  ['forks', 'threads'].includes(config.pool) &&
  config.isolate !== false &&
  config.poolOptions?.[config.pool]?.isolate !== false &&
  ![config.globalSetup ?? []].flat().length;
const canStay = [vitest, ...vitest.projects].every(isIsolated);
const temporary = (process.env.TMPDIR = join(process.env.TMPDIR, 'run'));

async function run() {
  const { paths, pattern } = JSON.parse(readFileSync(process.env.GOESRED_REQUEST, 'utf8'));
  rmSync(temporary, { recursive: true, force: true });
  mkdirSync(temporary);
  await say('the run began');
  vitest.setGlobalTestNamePattern(new RegExp(pattern ?? ''));
  await vitest.start(paths);
  // Production code that ran in this process, as a plugin does, would keep its first mutant.
  if (canStay && !guard.hasRunHere()) return say('the run ended with 0');
  await vitest.close();
  process.exit();
}

createInterface(process.stdin).on('line', (order) => {
  // A worker that hangs can only be ended from outside.
  if (order === 'stop') process.exit(1);
  run().catch((error) => {
    console.error(error);
    process.exit(1);
  });
});
