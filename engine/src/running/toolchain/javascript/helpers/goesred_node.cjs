// Stands in for `node --test`, and stays. Each test file still gets a new process, with the flags
// that this one was given.
const { createWriteStream } = require('node:fs');
const { pipeline } = require('node:stream/promises');
const { run } = require('node:test');
const report = require('./goesred_node_reporter.cjs');
const warm = require('./goesred_warm.cjs');

const timeout = Number(/--test-timeout[= ](\d+)/.exec(process.execArgv.join(' '))?.[1] ?? Infinity);

warm.serve(async ({ paths, pattern }) => {
  const events = run({ files: paths, timeout, concurrency: true, testNamePatterns: pattern ?? undefined });
  await pipeline(events, report, createWriteStream(process.env.GOESRED_REPORT));
  return true;
});
