// Keeps Vitest and its compiled modules from one run to the next, and from version 4 on its workers
// too. Arguments: Vitest's `node` module, and its flags.
import { rmSync } from 'node:fs';
import { pathToFileURL } from 'node:url';
import { watch } from './goesred_vitest_files.mjs';
import * as pool from './goesred_vitest_pool.mjs';
import warm from './goesred_warm.cjs';

const [module, ...flags] = process.argv.slice(2);

// As Vitest's own command does.
Object.assign(process.env, { TEST: 'true', VITEST: 'true' });
process.env.NODE_ENV ??= 'test';

const api = await import(pathToFileURL(module).href);
const vitest = await api.createVitest('test', api.parseCLI(['vitest', ...flags]).options);
const isIsolated = ({ config }) =>
  ['forks', 'threads'].includes(config.pool) &&
  config.isolate !== false &&
  config.poolOptions?.[config.pool]?.isolate !== false &&
  ![config.globalSetup ?? []].flat().length;
const canStay = [vitest, ...vitest.projects].every(isIsolated);
const keepsWorkers = canStay && 'ForksPoolWorker' in api;
if (keepsWorkers) vitest.projects.forEach((project) => pool.keepWorkers(api, project));

const files = watch(vitest, pool.dropWorkers);
let hasStarted = false;

async function run({ paths, pattern }) {
  // Vitest 2 has no method for it.
  vitest.configOverride.testNamePattern = new RegExp(pattern ?? '');
  // Only `start` sets the reporters up, but it also looks through the whole project.
  const known = hasStarted && keepsWorkers ? paths.map((path) => vitest.getModuleSpecifications(path)) : [[]];
  if (known.every((specifications) => specifications.length)) await vitest.runTestSpecifications(known.flat());
  else await vitest.start(paths);
  hasStarted = true;
  const isWhole = await pool.endRun();
  files.note();
  // It would call the test that hung skipped.
  if (!isWhole) rmSync(process.env.GOESRED_REPORT, { force: true });
  if (!canStay) await vitest.close();
  return canStay;
}

warm.serve(run, keepsWorkers ? pool.interrupt : undefined, ({ generation }) => files.catchUp(generation));
