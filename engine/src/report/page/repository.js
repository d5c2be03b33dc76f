// One repository: its results, what changed, its packages, and what was not read.

function repositoryTiles(repo) {
  // A part of a tree says nothing about the compliance of the whole.
  const tiles = repo.part ? [] : [
    tile("div", repo.assessment, spelled(repo.assessment), "has tests that are collected"),
    tile("div", repo.strict_assessment, spelled(repo.strict_assessment), "strict: has a checked test"),
  ];
  if (!wasScanned(repo)) return [...tiles, tile("div", "unknown", "–", "it was not scanned")];
  const tone = fakes(repo) ? "doubtful" : repo.tests && !isIncomplete(repo) ? "pass" : "unknown";
  tiles.push(tile("div", tone, number(fakes(repo)), isIncomplete(repo) ? "tests cannot fail, of those read" : "tests cannot fail"));
  if (!repo.results) return tiles;
  const { declared, ran, never_ran: neverRan } = repo.results;
  return [
    ...tiles,
    tile("div", "unknown", number(ran), `of ${number(declared)} declared tests ran`),
    tile("div", neverRan ? "doubtful" : "unknown", number(neverRan), "never ran"),
  ];
}

const titlesOf = (test) => [...(test.suites ?? []), test.name];

/** A test that is fake now, with a link to its most serious finding. */
function linkedTest(findingsByTest, test) {
  const finding = findingsByTest.get([test.path, ...titlesOf(test)].join("\n"));
  const name = titlesOf(test).join(" › ");
  const link = finding && element("a", { href: addressWith({ ...NO_FINDING_CHOSEN, finding: finding.id }) }, name);
  return [link ?? name, ` · ${test.path}:${test.line} · ${test.verdict}`];
}

function trendParts(repo) {
  const progress = repo.since_previous;
  if (!progress) return [];
  const { was, gained_checked: gained, lost_checked: lost } = progress;
  const findingsByTest = new Map(view.findings.toReversed().map((finding) => [[finding.path, ...finding.test].join("\n"), finding]));
  const present = (test) => linkedTest(findingsByTest, test);
  const past = (test) => [`${titlesOf(test).join(" › ")} · ${test.path}${test.verdict ? ` · was ${test.verdict}` : ""}`];
  const shares = was && [fakeShare(was.checked, was.unchecked), fakeShare(repo.verdicts.checked, fakes(repo))].map(percent);
  return [
    element("h2", {}, `Since ${inventoryLabel(series.at(-2))}: `, trendCell(repo)),
    was && quiet(`Checked tests: ${number(was.checked)} → ${number(repo.verdicts.checked)}`, gained + lost > 0 && `, with ${number(gained)} gained and ${number(lost)} lost`, `. Cannot fail: ${shares.join(" → ")}.`),
    ...(progress.caveats ?? []).map((caveat) => quiet(`Note that ${caveat}.`)),
    folded("Became fake", progress.became_fake ?? [], present),
    folded("New and fake", progress.added_fake ?? [], present),
    folded("Checked, and gone or renamed", (progress.lost ?? []).flatMap((suite) => suite.names.map((name) => ({ ...suite, name }))), past),
    folded("Mended", progress.mended ?? [], past),
    folded("Fake, and gone or renamed", progress.removed_fake ?? [], past),
  ];
}

function coverageParts(repo) {
  const largestFirst = repo.untested_packages.toSorted((one, other) => other.source_files - one.source_files);
  const weakestFirst = repo.packages.toSorted((one, other) => one.checked / one.tests - other.checked / other.tests);
  return [
    folded("Packages with no tests", largestFirst, (own) => [`${own.path} · ${counted(own.source_files, "source file")} · ${own.languages.join(", ")}`]),
    folded("Packages with tests", weakestFirst, (own) => [
      `${own.path} · ${number(own.checked)} of ${number(own.tests)} checked`, own.only_looks_tested && " · only looks tested"]),
    folded("Not read, and may hold tests", repo.unread, (path) => [path, Object.hasOwn(repo.unread_reasons, path) && ` · ${repo.unread_reasons[path]}`]),
  ];
}

function openRepository(repo) {
  openFindings(repo);
  fill(byId("answer"), element("bdi", {}, repo.repo));
  fill(byId("remarks"), ...remarks(repo).map((remark) => element("p", {}, remark)));
  fill(byId("tiles"), ...repositoryTiles(repo));
  drawVerdicts([repo]);
  drawSeries(isCompared ? pointsOf(repo) : [], (point) => spelled(point.assessment));
  byId("history").hidden = !fill(byId("history"), ...trendParts(repo), ...coverageParts(repo)).firstChild;
  const facts = [
    ...Object.entries(repo.languages).map(([name, count]) => `${name} ${number(count)}`),
    repo.commit && `commit ${repo.commit}`,
    repo.committed_at && `committed ${repo.committed_at}`,
    repo.before && `the last before ${repo.before}`,
    repo.tool && `goesred ${repo.tool.version}`,
    repo.inventory_digest,
  ];
  fill(byId("facts"), facts.filter(Boolean).join(" · "));
}
