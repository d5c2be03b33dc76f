// Lets one process or thread run tests many times, each as if it were new. Every module that a run
// loads is loaded anew by the next, packages included, and what it did to the globals is undone.
const Module = require('node:module');
const nodeTimers = require('node:timers');
const { pathToFileURL } = require('node:url');
const { isModuleNamespaceObject } = require('node:util').types;
const hooks = require('./goesred_hooks.cjs');

// Node never frees an ES module.
const MOST_HEAP_BYTES = 512 << 20;
const BUILT_IN = [
  ...['assert', 'child_process', 'crypto', 'dns', 'events', 'fs', 'fs/promises', 'http', 'https'],
  ...['module', 'net', 'os', 'path', 'readline', 'stream', 'timers', 'url', 'util'],
].map((name) => require(`node:${name}`));
const STANDARD = [
  ...[Array, Buffer, Date, Error, Function, Intl, JSON, Map, Math, Number, Object, Promise, Reflect],
  ...[RegExp, Set, String, Symbol, URL, performance],
];
const { defineProperty, deleteProperty, getOwnPropertyDescriptor, ownKeys } = Reflect;

// The number of the run that is going on, or 0. Before Node 22.15 hooks have a thread of their own.
const turn = new Int32Array(new SharedArrayBuffer(4));
let turns = 0;
let hasForeignHooks = false;

// Call it before the runner loads. The modules whose URL matches `kept` are never loaded anew.
exports.install = (kept) => {
  // Node loads `fetch` at first use, and then adds a global that cannot be deleted.
  void globalThis.Headers;
  const data = { turn, kept };
  if (Module.registerHooks) {
    hooks.initialize(data);
    Module.registerHooks({ resolve: hooks.resolve });
  } else {
    Module.register(pathToFileURL(require.resolve('./goesred_hooks.cjs')), { data });
  }
  // A loader, such as that of tsx, cannot be taken out again.
  for (const name of ['register', 'registerHooks'].filter((name) => Module[name])) {
    const original = Module[name];
    Module[name] = (...given) => ((hasForeignHooks = true), original(...given));
  }
  Module.syncBuiltinESMExports();
};

// Call it just before the project's code loads. Gives a function that undoes the run, and says
// whether it could undo all of it.
exports.begin = () => {
  const objects = [globalThis, process, process.stdout, process.stderr, console, Module._extensions];
  objects.push(...[...BUILT_IN, ...STANDARD].flatMap((object) => [object, object.prototype]).filter(Boolean));
  const undoings = [...objects.map(properties), modules(), listeners(), environment(), timers(), resources()];
  Atomics.store(turn, 0, ++turns);
  return () => {
    Atomics.store(turn, 0, 0);
    let isUndone = !hasForeignHooks;
    for (const undo of undoings) isUndone = undo() && isUndone;
    Module.syncBuiltinESMExports();
    return isUndone && process.memoryUsage().heapUsed < MOST_HEAP_BYTES;
  };
};

function modules() {
  const [earlier, load] = [new Set(ownKeys(require.cache)), Module._load];
  // Node remembers what each folder has required. On that short cut it would take a module that
  // `import` has only looked into, such as React's, for one that is loading, and give no exports.
  const unknown = (parent) => parent && Object.create(parent, { path: { value: `${parent.path}/${turns}` } });
  Module._load = (request, parent, ...rest) => load(request, unknown(parent), ...rest);
  return () => {
    let isUndone = true;
    for (const path of ownKeys(require.cache).filter((path) => !earlier.has(path))) {
      // Node keeps an addon, and an ES module that `require` loaded, in caches of its own.
      if (path.endsWith('.node') || isModuleNamespaceObject(require.cache[path]?.exports)) isUndone = false;
      delete require.cache[path];
    }
    return isUndone;
  };
}

function listeners() {
  const earlier = new Set(process.eventNames().flatMap((name) => process.rawListeners(name)));
  return () => {
    for (const name of process.eventNames()) {
      for (const listener of process.rawListeners(name)) {
        if (!earlier.has(listener)) process.removeListener(name, listener);
      }
    }
    return true;
  };
}

function environment() {
  const { env, cwd } = process;
  const [earlier, folder] = [{ ...env }, cwd()];
  return () => {
    for (const name of ownKeys(env)) if (!(name in earlier)) delete env[name];
    for (const name of ownKeys(earlier)) if (env[name] !== earlier[name]) env[name] = earlier[name];
    process.exitCode = undefined;
    return cwd() === folder;
  };
}

// Streams and emitters keep their workings under symbols and `_names`.
const isInternal = (object, key) =>
  object instanceof require('node:events') && (typeof key === 'symbol' || key.startsWith('_'));

function properties(object) {
  const keys = () => ownKeys(object).filter((key) => !isInternal(object, key));
  const earlier = new Map(keys().map((key) => [key, getOwnPropertyDescriptor(object, key)]));
  return () => {
    let isUndone = true;
    for (const key of keys()) if (!earlier.has(key) && !deleteProperty(object, key)) isUndone = false;
    for (const [key, before] of earlier) {
      const now = getOwnPropertyDescriptor(object, key);
      const isSame = now && Object.is(now.value, before.value) && now.get === before.get;
      if (!isSame && !defineProperty(object, key, before)) isUndone = false;
    }
    return isUndone;
  };
}

// A timer that is left would go on to run the old modules. The runner's own do not come through here.
function timers() {
  const started = [];
  const apply = (...call) => {
    started.push(Reflect.apply(...call));
    return started.at(-1);
  };
  for (const name of ['setTimeout', 'setInterval']) {
    globalThis[name] = nodeTimers[name] = new Proxy(nodeTimers[name], { apply });
  }
  Module.syncBuiltinESMExports();
  return () => {
    for (const timer of started) clearTimeout(timer);
    return true;
  };
}

// A server, a socket or a process that is left cannot be found, only counted.
function resources() {
  const isLasting = (kind) => !/Pipe|Req|Port|Immediate|Timeout/.test(kind);
  const count = () => process.getActiveResourcesInfo().filter(isLasting).length;
  const earlier = count();
  return () => count() <= earlier;
}
