// What every runner that stays does around a run. `host/process.rs` has the other side.
const { mkdirSync, readFileSync, rmSync } = require('node:fs');
const { join } = require('node:path');
const { createInterface } = require('node:readline');
const guard = require('./goesred_trace.cjs');

// A test may replace these.
const [write, exit] = [process.stdout.write.bind(process.stdout), process.exit.bind(process)];
const say = (text) => new Promise((done) => write(`\ngoesred: ${text}\n`, done));

delete process.env.GOESRED_STAY;

// `run` takes the files and the pattern of titles, and says whether another run may follow it.
// `stop` cuts a run short, which must then end. `canRun` says whether this process is fit for a request.
exports.serve = (run, stop = () => exit(1), canRun = () => true) => {
  const temporary = (process.env.TMPDIR = join(process.env.TMPDIR, 'run'));
  const { GOESRED_REQUEST: request } = process.env;
  let [hasRun, isRunning] = [false, false];

  async function runOnce() {
    rmSync(temporary, { recursive: true, force: true });
    mkdirSync(temporary);
    guard.obey();
    const wanted = JSON.parse(readFileSync(request, 'utf8'));
    const isFit = canRun(wanted) && !guard.isMutantInRunner();
    // goesred then starts a new process for this run.
    if (hasRun && !isFit) return exit();
    hasRun = true;
    await say('the run began');
    isRunning = true;
    const canStay = await run(wanted);
    isRunning = false;
    return canStay && !guard.isMutantInRunner() ? say('the run ended with 0') : exit();
  }

  createInterface(process.stdin).on('line', (order) => {
    // The run may have ended just as its time did.
    if (order === 'stop') return isRunning && stop();
    runOnce().catch((error) => {
      console.error(error);
      exit(1);
    });
  });
};
