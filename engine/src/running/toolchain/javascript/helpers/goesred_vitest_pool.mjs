// A pool for Vitest 4 or later that keeps its workers, each for as long as it can undo all that a
// test file did. Starting one takes far longer than most tests do.
import { fileURLToPath } from 'node:url';

const helper = (name) => fileURLToPath(new URL(name, import.meta.url));
// The workers that wait, each with its kind.
const idle = [];
const busy = new Set();
// Vitest asks for the next worker while the last one is still stopping.
const stopping = new Set();
let isInterrupted = false;

class Lease {
  constructor(Worker, options) {
    const { project, environment, execArgv } = options;
    this.name = 'goesred';
    this.kind = JSON.stringify([project.name, environment.name, environment.options]);
    this.spare = new Worker({ ...options, execArgv: [...execArgv, '--require', helper('goesred_vitest_worker.cjs')] });
    this.cacheFs = this.spare.cacheFs;
    this.listeners = [];
  }

  async start() {
    await Promise.all(stopping);
    if (isInterrupted) throw new Error('The run was stopped.');
    const at = idle.findIndex(({ kind }) => kind === this.kind);
    this.worker = at < 0 ? this.spare : idle.splice(at, 1)[0].worker;
    if (at < 0) await this.worker.start();
    busy.add(this.worker);
  }

  on(event, callback) {
    const take = (message) => {
      if (message?.goesredCanStay === undefined) callback(message);
      else this.canStay = message.goesredCanStay;
    };
    const listener = event === 'message' ? take : callback;
    this.listeners.push({ event, callback, listener });
    this.worker.on(event, listener);
  }

  off(event, callback) {
    for (const known of this.listeners.filter((known) => known.event === event && known.callback === callback)) {
      this.worker.off(event, known.listener);
    }
  }

  send(message) {
    if (message?.__vitest_worker_request__ && message.type === 'stop') {
      this.stopped = new Promise((done) => this.on('exit', (this.release = done)));
      stopping.add(this.stopped);
    }
    this.worker.send(message);
  }

  async stop() {
    for (const { event, listener } of this.listeners) this.worker.off(event, listener);
    const wasBusy = busy.delete(this.worker);
    if (wasBusy && this.canStay) idle.push(this);
    stopping.delete(this.stopped);
    this.release?.();
    if (wasBusy && !this.canStay) await this.worker.stop();
  }

  deserialize(data) {
    return this.worker.deserialize(data);
  }
}

// `api` is Vitest's `node` module.
export function keepWorkers(api, { config }) {
  const Worker = config.pool === 'threads' ? api.ThreadsPoolWorker : api.ForksPoolWorker;
  config.poolRunner = { name: 'goesred', createPoolWorker: (options) => new Lease(Worker, options) };
  config.pool = config.poolRunner.name;
  config.setupFiles.unshift(helper('goesred_vitest_setup.mjs'));
  // They would run side by side, so that the project's might load before this one.
  if (config.sequence.setupFiles === 'parallel') config.sequence.setupFiles = 'list';
}

// Waits until no worker runs the code of this run. Says whether it came to its own end.
export async function endRun() {
  await Promise.all(stopping);
  const isWhole = !isInterrupted;
  isInterrupted = false;
  return isWhole;
}

// A worker that has stayed remembers the code of each module.
export function dropWorkers() {
  for (const { worker } of idle.splice(0)) worker.stop();
}

// Ends the workers that are running tests. Vitest's own way to cancel waits for them for ever.
export function interrupt() {
  isInterrupted = true;
  for (const worker of busy) worker.stop();
  busy.clear();
}
