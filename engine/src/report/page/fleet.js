// The table of all repositories.

const hasTrend = (trend) => (repo) => repo.since_previous.trend === trend;
const hasResults = repositories.some((repo) => repo.results);

const GROUPS = [
  { id: "pass", label: "pass", holds: (repo) => repo.assessment === "pass" },
  { id: "fail", label: "fail", holds: (repo) => repo.assessment === "fail" },
  { id: "doubtful", label: "only look tested", holds: (repo) => repo.only_looks_tested },
  { id: "unknown", label: "unknown", holds: (repo) => repo.assessment === "unknown" },
  ...(isCompared ? [
    { id: "better", label: "got better", holds: hasTrend("better") },
    { id: "worse", label: "got worse", holds: hasTrend("worse") },
    { id: "unclear", label: "unclear", holds: hasTrend("unclear") },
    { id: "new", label: "new", holds: hasTrend("new") },
  ] : []),
  ...[
    { id: "not_applicable", label: "not applicable", holds: (repo) => repo.assessment === "not_applicable" },
    { id: "untested", label: "with a package that has no tests", holds: (repo) => repo.untested_packages.length },
    { id: "packages", label: "with a package that only looks tested", holds: (repo) => weakPackages(repo).length },
    { id: "languages", label: "with a language that is not read", holds: (repo) => repo.unread_languages.length },
    hasResults && { id: "never_ran", label: "with tests that never ran", holds: (repo) => repo.results?.never_ran },
    { id: "own", label: "changed by their own settings", holds: (repo) => repo.changed_by_own.length },
    { id: "incomplete", label: "incomplete", holds: isIncomplete },
  ].filter(Boolean).map((group) => ({ ...group, isMinor: true })),
];

const COLUMNS = [
  { id: "name", title: "Repository", key: (repo) => repo.repo, cell: nameCell },
  { id: "result", title: "Result", key: (repo) => RESULTS.indexOf(repo.assessment), cell: (repo) => badge(repo.assessment) },
  { id: "strict", title: "Strict", key: (repo) => RESULTS.indexOf(repo.strict_assessment), cell: (repo) => badge(repo.strict_assessment) },
  { id: "verdicts", title: "Verdicts", key: checkedShare, cell: (repo) => bar(repo.verdicts) },
  numeric("tests", "Tests", (repo) => repo.tests),
  hasResults && numeric("ran", "Ran", (repo) => repo.results?.ran),
  hasResults && numeric("never_ran", "Never ran", (repo) => repo.results?.never_ran),
  numeric("fakes", "Cannot fail", fakes),
  numeric("hollow", "Hollow", (repo) => repo.verdicts.hollow),
  numeric("findings", "Findings", (repo) => sum(Object.values(repo.rules))),
  repositories.some((repo) => repo.committed_at) && (
    { id: "committed", title: "Committed", key: (repo) => repo.committed_at ?? "", cell: (repo) => repo.committed_at?.slice(0, 10) ?? "–" }),
  isCompared && { id: "change", title: "Change", key: changeRank, cell: (repo) => element("div", { className: "change" }, sparkline(repo), trendCell(repo)) },
].filter(Boolean);
const [, RESULT, STRICT] = COLUMNS;

/** A column whose first sort puts the largest first. What was not scanned has no figure. */
function numeric(id, title, count) {
  const isKnown = (repo) => wasScanned(repo) && count(repo) !== undefined;
  const cell = (repo) => (isKnown(repo) ? number(count(repo)) : "–");
  return { id, title, key: (repo) => (isKnown(repo) ? -count(repo) : 1), cell, className: "number" };
}

/** Worst first: by the trend, then a lost result, then by how far the share of fake tests rose. */
function changeRank(repo) {
  const { trend, was } = repo.since_previous;
  const lost = ["assessment", "strict_assessment"].filter((name) => was?.[name] === "pass" && repo[name] !== "pass");
  const rise = was ? fakeShare(repo.verdicts.checked, fakes(repo)) - fakeShare(was.checked, was.unchecked) : 0;
  return TRENDS.indexOf(trend) * 100 - lost.length * 10 - rise;
}

function nameCell(repo) {
  const href = addressWith({ repo: repo.repo, ...NO_FINDING_CHOSEN });
  const link = element("a", { id: `repository-${repo.index}`, href }, element("bdi", {}, repo.repo));
  return element("div", {}, link, quiet(remarks(repo).join(" ")));
}

function drawHeadings(sorted, isReversed) {
  fill(byId("headings"), ...COLUMNS.map((column) => {
    const onclick = () => choose({ sort: column.id, reverse: column === sorted && !isReversed ? "yes" : "" });
    const isDescending = isReversed !== Boolean(column.className);
    const ariaSort = column !== sorted ? "none" : isDescending ? "descending" : "ascending";
    const button = element("button", { id: `sort-${column.id}`, onclick }, column.title);
    return element("th", { className: column.className ?? "", ariaSort }, button);
  }));
}

function searchedText(repo) {
  const languages = [...Object.keys(repo.languages), ...repo.unread_languages.map((unread) => unread.language)];
  return [repo.repo, ...languages, ...Object.keys(repo.rules)].join(" ");
}

function drawOverview(group) {
  const passing = repositories.filter(GROUPS[0].holds).length;
  fill(byId("answer"), `${number(passing)} of ${number(repositories.length)} repositories pass`);
  fill(byId("remarks"), chosen("repo") && element("p", {}, `${chosen("repo")} is not in this inventory.`));
  fill(byId("tiles"), ...GROUPS.filter((shown) => !shown.isMinor).map((shown) => Object.assign(
    tile("button", shown.id, number(repositories.filter(shown.holds).length), shown.label),
    { id: `show-${shown.id}`, ariaPressed: shown === group, onclick: () => choose({ show: shown === group ? "" : shown.id }) },
  )));
  drawVerdicts(repositories);
  drawSeries(series, (point) => `${number(point.passing)} of ${number(point.repositories)} pass`);
}

/** `left` is the repository that the reader comes back from, whose row must be drawn. */
function drawFleet(left) {
  const group = GROUPS.find(({ id }) => id === chosen("show"));
  drawOverview(group);
  const sorted = COLUMNS.find(({ id }) => id === chosen("sort")) ?? RESULT;
  const direction = chosen("reverse") ? -1 : 1;
  drawHeadings(sorted, direction < 0);
  const isFound = searchFor(chosen("search"));
  const by = (key, one, other) => compare(key(one), key(other));
  const shown = repositories
    .filter((repo) => isFound(searchedText(repo)) && (!group || group.holds(repo)))
    .sort((a, b) => direction * by(sorted.key, a, b) || by(STRICT.key, a, b) || by(checkedShare, a, b));
  view.rows = Math.max(view.rows, shown.indexOf(left) + 1);
  const cells = (repo) => COLUMNS.map((column) => element("td", { className: column.className ?? "" }, column.cell(repo)));
  fill(byId("rows"), ...shown.slice(0, view.rows).map((repo) => element("tr", {}, ...cells(repo))));
  fill(byId("count"), `${number(shown.length)} of ${number(repositories.length)}`);
  byId("more-rows").hidden = shown.length <= view.rows;
}
