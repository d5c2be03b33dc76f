// Lets one Vitest serve several versions of the code, as it does in watch mode: it transforms anew
// only the files that were edited. goesred ends it when anything but a source file changes.
import { statSync } from 'node:fs';

function stamp(path) {
  const status = statSync(path, { throwIfNoEntry: false });
  return `${status?.ino} ${status?.size} ${status?.ctimeMs}`;
}

// `onChange` is called before a run that follows an edit.
export function watch(vitest, onChange) {
  // Vitest 2 has other names, and Vite 5 has one graph.
  const servers = [vitest, ...vitest.projects].map((owner) => owner.vite ?? owner.server);
  const graphs = servers.flatMap((server) => Object.values(server.environments ?? [server])).map((own) => own.moduleGraph);
  const settings = servers.flatMap(({ config }) => config.configFileDependencies).map((path) => [path, stamp(path)]);
  const stamps = new Map();
  let seen;
  return {
    // Call it after each run.
    note() {
      for (const graph of graphs) {
        for (const path of graph.fileToModulesMap.keys()) {
          // A plugin's own module has no file.
          if (!stamps.has(path) && !path.includes('\0')) stamps.set(path, stamp(path));
        }
      }
    },
    // Says whether it could forget all that has changed. Code that the settings import stays loaded.
    catchUp(generation) {
      if (generation === seen) return true;
      seen = generation;
      onChange();
      for (const [path, earlier] of stamps) {
        if (stamp(path) === earlier) continue;
        stamps.delete(path);
        graphs.forEach((graph) => graph.onFileChange(path));
        // From version 4 on, it may also have a cache of its own.
        vitest.invalidateFile?.(path);
      }
      return settings.every(([path, earlier]) => stamp(path) === earlier);
    },
  };
}
