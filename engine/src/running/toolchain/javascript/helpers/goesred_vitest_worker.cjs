// Loaded into a worker of Vitest 4 or later, so that it can serve one test file after another.
const { parentPort } = require('node:worker_threads');
const fresh = require('./goesred_fresh.cjs');
const guard = require('./goesred_trace.cjs');

const channel = parentPort ?? process;
const post = (parentPort?.postMessage ?? process.send)?.bind(channel);

// The first set-up file calls this.
function begin() {
  guard.obey();
  const [[takeOrders], { exit }, undo] = [channel.listeners('message'), process, fresh.begin()];
  channel.prependListener('message', function onStop(message) {
    if (!message?.__vitest_worker_request__ || message.type !== 'stop') return;
    const { vi } = globalThis.__vitest_index__;
    vi.useRealTimers().unstubAllGlobals().unstubAllEnvs();
    post({ goesredCanStay: undo() });
    // Once it has stopped, Vitest listens no more, and lets a test end the process.
    channel.on('removeListener', function onDeaf(_, listener) {
      if (listener !== takeOrders) return;
      channel.off('removeListener', onDeaf);
      queueMicrotask(() => {
        process.exit = exit;
        channel.on('message', takeOrders);
      });
    });
  });
}

// A process that a test forks inherits the flag that loads this file.
if (!process.env.VITEST_WORKER_ID) {
  fresh.install(/\/node_modules\/(vitest|@vitest\/[^/]+)\/dist\//);
  guard.endRunnersPart();
  process.goesredBegin = begin;
}
