// Node loads an ES module once for each URL, so those of a run get its number as a query.
const loadedByRunner = new Set();
let turn, kept;

exports.initialize = (data) => void ({ turn, kept } = data);

function numbered(resolved) {
  const [number, { url }] = [Atomics.load(turn, 0), resolved];
  if (!number) loadedByRunner.add(url);
  if (!url.startsWith('file:') || loadedByRunner.has(url) || kept.test(url)) return resolved;
  const own = new URL(url);
  own.searchParams.set('goesred', number);
  return { ...resolved, url: own.href };
}

exports.resolve = (specifier, context, next) => {
  const resolved = next(specifier, context);
  if ([...context.conditions].includes('require')) return resolved;
  return resolved instanceof Promise ? resolved.then(numbered) : numbered(resolved);
};
