// The inventory that the page carries, and what follows from each repository's line.

const VERDICTS = ["checked", "hollow", "placeholder", "skipped", "uncollected"];
const RESULTS = ["fail", "unknown", "pass", "not_applicable"];
const TRENDS = ["worse", "unclear", "same", "new", "better"];

const blocks = (kind) => [...document.querySelectorAll(`script[data-kind="${kind}"]`)];
const parse = (block) => JSON.parse(block.textContent);

const mends = parse(blocks("mends")[0]);
const gone = parse(blocks("gone")[0]);
/** The inventories that are compared. This one is the last. */
const series = parse(blocks("series")[0]);
const findingBlocks = blocks("findings");
const repositories = blocks("repository").map(parse).map((line, index) => ({
  unread: [],
  unread_reasons: {},
  unread_languages: [],
  packages: [],
  untested_packages: [],
  changed_by_own: [],
  history: [],
  ...line,
  index,
}));
const isCompared = series.length > 1;
const isSingle = repositories.length === 1 && !isCompared;

const wasScanned = (repo) => Boolean(repo.inventory_digest);
const isIncomplete = (repo) => repo.unread.length > 0 || Boolean(repo.part);
const fakes = (repo) => repo.tests - repo.verdicts.checked;
const checkedShare = (repo) => (repo.tests ? repo.verdicts.checked / repo.tests : -1);
const fakeShare = (checked, unchecked) => unchecked / (checked + unchecked || 1);
const weakPackages = (repo) => repo.packages.filter((own) => own.only_looks_tested);
const inventoryLabel = ({ name, date }) => (date ? `${name} (${date})` : name);

/** What a reader must know besides the counts. */
function remarks(repo) {
  const plain = repo.without_own_configuration;
  const languages = repo.unread_languages.map(({ language, files }) => `${language} (${counted(files, "file")})`);
  return [
    repo.reason && `${repo.reason.replace(/\.$/, "")}.`,
    repo.part && `This covers only ${repo.part}.`,
    repo.unread.length && `Not read, and may hold tests: ${counted(repo.unread.length, "file")}.`,
    languages.length && `Languages that are not read: ${languages.join(", ")}.`,
    repo.only_looks_tested && `It only looks tested: ${number(repo.verdicts.checked)} of ${number(repo.tests)} tests are checked.`,
    repo.untested_packages.length && `Packages with no tests: ${number(repo.untested_packages.length)}.`,
    weakPackages(repo).length && `Packages that only look tested: ${number(weakPackages(repo).length)}.`,
    repo.changed_by_own.length && `Its result is changed by its own ${repo.changed_by_own.join(" and ")}.`,
    plain && `Without that configuration: ${spelled(plain.assessment)}, strict ${spelled(plain.strict_assessment)}, ${number(plain.unchecked)} cannot fail.`,
  ].filter(Boolean);
}

/** What made its trend, in a few words. */
function change(repo) {
  const { was } = repo.since_previous;
  if (!was) return "";
  if (was.assessment !== repo.assessment) return `was ${spelled(was.assessment)}`;
  if (was.strict_assessment !== repo.strict_assessment) return `strict was ${spelled(was.strict_assessment)}`;
  const moved = (count, what) => count && `${count > 0 ? "+" : "−"}${number(Math.abs(count))} ${what}`;
  return [moved(repo.verdicts.checked - was.checked, "checked"), moved(fakes(repo) - was.unchecked, "fake")].filter(Boolean).join(", ");
}

function trendCell(repo) {
  const { trend, caveats = [] } = repo.since_previous;
  return element("span", { title: caveats.join("; ") }, badge(trend), " ", element("span", { className: "quiet" }, change(repo)));
}
