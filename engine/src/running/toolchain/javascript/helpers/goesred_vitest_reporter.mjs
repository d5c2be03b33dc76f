// A reporter for Vitest. It writes the JSON that Jest does, and says which failures were a hook's.
import { writeFileSync } from 'node:fs';

const { GOESRED_REPORT: path } = process.env;
const STATUSES = { pass: 'passed', fail: 'failed' };
const stacks = (task) => (task.result?.errors ?? []).map((error) => error.stack || error.message);
// A hook that threw never gets past this state.
const failedIn = (task, hook) => task.result?.hooks?.[hook] === 'run';

function entries(suite, ancestorTitles, unprepared) {
  const cause = unprepared ?? (failedIn(suite, 'beforeAll') ? suite : undefined);
  return suite.tasks.flatMap((task) =>
    task.tasks
      ? entries(task, [...ancestorTitles, task.name], cause)
      : {
          ancestorTitles,
          title: task.name,
          status: cause ? 'failed' : (STATUSES[task.result?.state] ?? 'skipped'),
          failureMessages: stacks(cause ?? task),
          isInSetUp: Boolean(cause) || failedIn(task, 'beforeEach'),
          duration: task.result?.duration,
        },
  );
}

function write(files) {
  const testResults = files.map((file) => ({
    name: file.filepath,
    status: STATUSES[file.result?.state] ?? 'skipped',
    message: stacks(file)[0] ?? '',
    assertionResults: entries(file, []),
  }));
  writeFileSync(path, JSON.stringify({ testResults }));
}

export default class Reporter {
  // Until Vitest 3.
  onFinished(files = []) {
    write(files);
  }

  onTestRunEnd(modules) {
    write(modules.map((module) => module.task));
  }
}
