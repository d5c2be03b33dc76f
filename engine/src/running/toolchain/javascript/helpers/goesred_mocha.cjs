// Keeps Mocha loaded from one run to the next. Arguments: the folder of the `mocha` package, and its flags.
const { realpathSync } = require('node:fs');
const { join } = require('node:path');
const { pathToFileURL } = require('node:url');
const fresh = require('./goesred_fresh.cjs');
const guard = require('./goesred_trace.cjs');
const warm = require('./goesred_warm.cjs');

const [folder, ...flags] = process.argv.slice(2);
const inMocha = (path) => join(realpathSync(folder), path);
const command = inMocha('bin/mocha.js');

async function run({ paths }) {
  const undo = fresh.begin();
  process.argv = [process.execPath, command, ...flags, ...paths];
  // Where Mocha hands over to another process for a flag of Node's, this one must end with that.
  process.stdin.unref();
  await new Promise((done, fail) => {
    // With `--exit`, Mocha ends the process once the last test has.
    process.goesredOnEnd = () => (process.exit = done);
    import(pathToFileURL(command)).catch(fail);
  });
  process.stdin.ref();
  return undo();
}

fresh.install(/\/node_modules\/mocha\/lib\//);
import(pathToFileURL(inMocha('lib/cli/cli.js'))).then(() => {
  guard.endRunnersPart();
  warm.serve(run);
});
