"use strict";

// Lists are drawn a page at a time, so their length does not slow the report.
const PAGE = 200;
const VERDICTS = ["checked", "hollow", "placeholder", "skipped", "uncollected"];
const RESULTS = ["fail", "unknown", "pass", "not_applicable"];
const TRENDS = ["worse", "unclear", "same", "new", "better"];
const LEVELS = ["error", "warning", "note", "suppressed"];

const byId = (id) => document.getElementById(id);
const blocks = (kind) => [...document.querySelectorAll(`script[data-kind="${kind}"]`)];
const parse = (block) => JSON.parse(block.textContent);
const number = (count) => count.toLocaleString("en");
const percent = (share) => `${(share * 100).toLocaleString("en", { maximumFractionDigits: 2 })}%`;
const sum = (counts) => counts.reduce((total, count) => total + count, 0);
const compare = (left, right) => (left > right) - (left < right);
const spelled = (name) => name.replace("_", " ");

/** Text with each character that would turn its direction written out, and so not obeyed. */
const visible = (text) => text.replace(/\p{Bidi_Control}/gu, (it) => (
  `⟨U+${it.codePointAt(0).toString(16).toUpperCase().padStart(4, "0")}⟩`));

/** Strings among the children become text, and never markup. */
function fill(parent, ...children) {
  parent.replaceChildren(...children.filter(Boolean).map((it) => (typeof it === "string" ? visible(it) : it)));
  return parent;
}

const element = (tag, properties, ...children) => fill(Object.assign(document.createElement(tag), properties), ...children);
const quiet = (...children) => element("p", { className: "quiet" }, ...children);
const badge = (name) => element("span", { className: `badge ${name}` }, spelled(name));
const option = (label, value) => element("option", { value }, label);

// The address holds all that the reader chose, so that a reload or a link shows the same.

const address = () => new URLSearchParams(location.hash.slice(1));
const chosen = (name) => address().get(name) ?? "";

function addressWith(changes) {
  const next = address();
  for (const [name, value] of Object.entries(changes)) {
    if (value) next.set(name, value); else next.delete(name);
  }
  return `#${next}`;
}

function choose(changes) {
  history.replaceState(null, "", addressWith(changes));
  draw();
}

const FLEET_CONTROLS = { search: "search", filter: "show" };
const FINDING_CONTROLS = { "finding-search": "find", rule: "rule", level: "level", order: "order" };
const NO_FINDING_CHOSEN = { find: "", rule: "", level: "", order: "", finding: "" };

const mends = parse(blocks("mends")[0]);
const gone = parse(blocks("gone")[0]);
const findingBlocks = blocks("findings");
const repositories = blocks("repository").map(parse).map((it, index) => ({
  unread: [],
  packages: [],
  changed_by_own: [],
  ...it,
  index,
  words: [it.repo, it.commit, ...Object.keys(it.languages), ...Object.keys(it.rules)].join(" ").toLowerCase(),
}));
const isCompared = repositories.some((it) => it.since_previous);
const isSingle = repositories.length === 1 && !isCompared;

const wasScanned = (it) => Boolean(it.inventory_digest);
const isIncomplete = (it) => it.unread.length > 0 || Boolean(it.part);
const fakes = (it) => it.tests - it.verdicts.checked;
const checkedShare = (it) => (it.tests ? it.verdicts.checked / it.tests : -1);
const fakeShare = (checked, unchecked) => unchecked / (checked + unchecked || 1);
const weakPackages = (it) => it.packages.filter((own) => own.only_looks_tested);

/** By how much the share of tests that cannot fail rose. */
function rise(it) {
  const { was } = it.since_previous;
  return was ? fakeShare(it.verdicts.checked, fakes(it)) - fakeShare(was.checked, was.unchecked) : 0;
}

/** Worst first: by the trend, then a lost result, then by how far the share moved. */
function changeRank(it) {
  const { trend, was } = it.since_previous;
  const lost = ["assessment", "strict_assessment"].filter((name) => was?.[name] === "pass" && it[name] !== "pass");
  return TRENDS.indexOf(trend) * 100 - lost.length * 10 - rise(it);
}

const GROUPS = [
  { id: "pass", label: "pass", holds: (it) => it.assessment === "pass" },
  { id: "fail", label: "fail", holds: (it) => it.assessment === "fail" },
  { id: "doubtful", label: "only look tested", holds: (it) => it.only_looks_tested },
  { id: "unknown", label: "unknown", holds: (it) => it.assessment === "unknown" },
  ...(isCompared ? ["better", "worse"] : []).map((trend) => (
    { id: trend, label: `got ${trend}`, holds: (it) => it.since_previous.trend === trend })),
  { id: "not_applicable", label: "not applicable", holds: (it) => it.assessment === "not_applicable", isMinor: true },
  { id: "packages", label: "with a package that only looks tested", holds: (it) => weakPackages(it).length, isMinor: true },
  { id: "own", label: "changed by their own settings", holds: (it) => it.changed_by_own.length, isMinor: true },
  { id: "incomplete", label: "incomplete", holds: isIncomplete, isMinor: true },
];

const COLUMNS = [
  { id: "name", title: "Repository", key: (it) => it.repo, cell: nameCell },
  { id: "result", title: "Result", key: (it) => RESULTS.indexOf(it.assessment), cell: (it) => badge(it.assessment) },
  { id: "strict", title: "Strict", key: (it) => RESULTS.indexOf(it.strict_assessment), cell: (it) => badge(it.strict_assessment) },
  { id: "verdicts", title: "Verdicts", key: checkedShare, cell: (it) => bar(it.verdicts) },
  numeric("tests", "Tests", (it) => it.tests),
  numeric("fakes", "Cannot fail", fakes),
  numeric("hollow", "Hollow", (it) => it.verdicts.hollow),
  ...(repositories.some((it) => it.results) ? [ofRun("ran", "Ran"), ofRun("never_ran", "Never ran")] : []),
  numeric("findings", "Findings", (it) => sum(Object.values(it.rules))),
  ...(isCompared ? [{ id: "change", title: "Change", key: changeRank, cell: trendCell }] : []),
];
const [, RESULT, STRICT] = COLUMNS;

const view = { open: undefined, rows: PAGE, findings: [], findingRows: PAGE };

/** A column whose first sort puts the largest first. What was not scanned has no figure. */
function numeric(id, title, count) {
  const cell = (it) => (wasScanned(it) ? number(count(it)) : "–");
  return { id, title, key: (it) => (wasScanned(it) ? -count(it) : 1), cell, className: "number" };
}

function ofRun(id, title) {
  const cell = ({ results }) => (results ? number(results[id]) : "–");
  return { id, title, key: ({ results }) => (results ? -results[id] : 1), cell, className: "number" };
}

function runTiles({ results }) {
  if (!results) return [];
  return [
    tile("div", "unknown", number(results.ran), `of ${number(results.declared)} declared tests ran`),
    tile("div", results.never_ran ? "doubtful" : "unknown", number(results.never_ran), "never ran"),
  ];
}

/** What a reader must know besides the counts. */
function remarks(it) {
  const plain = it.without_own_configuration;
  return [
    it.reason,
    it.part && `This covers only ${it.part}.`,
    it.unread.length && `Not read, and may hold tests: ${it.unread.slice(0, 3).join(", ")}${it.unread.length > 3 ? ", …" : ""}.`,
    it.only_looks_tested && `It only looks tested: ${number(it.verdicts.checked)} of ${number(it.tests)} tests are checked.`,
    weakPackages(it).length && `Packages that only look tested: ${number(weakPackages(it).length)}.`,
    it.changed_by_own.length && `Its result is changed by its own ${it.changed_by_own.join(" and ")}.`,
    plain && `Without that configuration: ${spelled(plain.assessment)}, strict ${spelled(plain.strict_assessment)}, ${number(plain.unchecked)} cannot fail.`,
  ].filter(Boolean);
}

function nameCell(it) {
  const link = element("a", { href: addressWith({ repo: it.repo }) }, element("bdi", {}, it.repo));
  return element("div", {}, link, quiet(remarks(it).join(" ")));
}

function change(it) {
  const { was } = it.since_previous;
  if (!was) return "";
  if (was.assessment !== it.assessment) return `was ${spelled(was.assessment)}`;
  if (was.strict_assessment !== it.strict_assessment) return `strict was ${spelled(was.strict_assessment)}`;
  const [before, after] = [fakeShare(was.checked, was.unchecked), fakeShare(it.verdicts.checked, fakes(it))].map(percent);
  return before === after ? "" : `${before} → ${after}`;
}

function trendCell(it) {
  const { trend, caveats = [] } = it.since_previous;
  const title = ["The share of tests that cannot fail", ...caveats].join("; ");
  return element("span", { title }, badge(trend), " ", element("span", { className: "quiet" }, change(it)));
}

function bar(verdicts) {
  const present = VERDICTS.filter((verdict) => verdicts[verdict]);
  const title = present.map((verdict) => `${number(verdicts[verdict])} ${verdict}`).join(", ") || "no tests";
  const parts = present.map((verdict) => element("span", { className: verdict, style: `flex: ${verdicts[verdict]}` }));
  return element("div", { className: "bar", role: "img", ariaLabel: title, title }, ...parts);
}

function tile(tag, tone, figure, label) {
  return element(tag, { className: `tile ${tone}` }, element("b", {}, figure), label);
}

function drawChart(shown) {
  const totals = Object.fromEntries(VERDICTS.map((verdict) => [verdict, sum(shown.map((it) => it.verdicts[verdict]))]));
  const tests = sum(Object.values(totals));
  byId("summary").hidden = !shown.some(wasScanned);
  fill(byId("share"), tests ? `${number(totals.checked)} of ${number(tests)} tests can go red` : "No tests found");
  fill(byId("chart"), bar(totals));
  fill(byId("legend"), ...VERDICTS.map((it) => element("li", { className: it }, `${number(totals[it])} ${it}`)));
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

function drawFleet() {
  const group = GROUPS.find((it) => it.id === chosen("show"));
  const passing = repositories.filter(GROUPS[0].holds).length;
  fill(byId("answer"), `${number(passing)} of ${number(repositories.length)} repositories pass`);
  fill(byId("remarks"), chosen("repo") && element("p", {}, `${chosen("repo")} is not in this inventory.`));
  fill(byId("tiles"), ...GROUPS.filter((it) => !it.isMinor).map((it) => Object.assign(
    tile("button", it.id, number(repositories.filter(it.holds).length), it.label),
    { id: `show-${it.id}`, ariaPressed: it === group, onclick: () => choose({ show: it === group ? "" : it.id }) },
  )));
  drawChart(repositories);

  const sorted = COLUMNS.find((it) => it.id === chosen("sort")) ?? RESULT;
  const direction = chosen("reverse") ? -1 : 1;
  drawHeadings(sorted, direction < 0);
  const wanted = chosen("search").trim().toLowerCase();
  const by = (key, left, right) => compare(key(left), key(right));
  const shown = repositories
    .filter((it) => it.words.includes(wanted) && (!group || group.holds(it)))
    .sort((a, b) => direction * by(sorted.key, a, b) || by(STRICT.key, a, b) || by(checkedShare, a, b));
  const cells = (it) => COLUMNS.map((column) => element("td", { className: column.className ?? "" }, column.cell(it)));
  fill(byId("rows"), ...shown.slice(0, view.rows).map((it) => element("tr", {}, ...cells(it))));
  fill(byId("count"), `${number(shown.length)} of ${number(repositories.length)}`);
  byId("more-rows").hidden = shown.length <= view.rows;
}

/** Gives each finding an id that holds no line or position, so that it outlasts edits above it. */
function withIds(findings) {
  const seen = new Map();
  return findings.map((it) => {
    let digest = 0x811c9dc5;
    for (const character of [it.path, it.rule, it.message, it.snippet].join("\n")) {
      digest = Math.imul(digest ^ character.codePointAt(0), 0x01000193) >>> 0;
    }
    const repeat = seen.get(digest) ?? 0;
    seen.set(digest, repeat + 1);
    const id = digest.toString(16).padStart(8, "0") + (repeat ? `-${repeat}` : "");
    return { ...it, id, kind: it.reason ? "suppressed" : it.level };
  });
}

function folded(title, lines) {
  if (!lines.length) return undefined;
  const items = lines.slice(0, PAGE).map((line) => element("li", {}, line));
  const rest = lines.length > PAGE && element("li", {}, "The rest are in the JSON of this inventory.");
  const summary = element("summary", {}, `${title} (${number(lines.length)})`);
  return element("details", { open: lines.length <= 10 }, summary, element("ul", {}, ...items, rest));
}

function drawHistory(it) {
  const progress = it.since_previous;
  const tests = (title, list = []) => folded(title, list.map((test) => `${test.name} · ${test.path}:${test.line} · ${test.verdict}`));
  const packages = it.packages.map((own) => (
    `${own.path} · ${number(own.checked)} of ${number(own.tests)} checked${own.only_looks_tested ? " · only looks tested" : ""}`));
  const parts = [
    ...(progress ? [
      element("h2", {}, "Since the previous inventory: ", trendCell(it)),
      ...(progress.caveats ?? []).map((caveat) => quiet(`Note that ${caveat}.`)),
      tests("Became fake", progress.became_fake),
      tests("New and fake", progress.added_fake),
      tests("Mended", progress.mended),
      tests("Fake, and gone or renamed", progress.removed_fake),
    ] : []),
    folded("Packages", packages),
  ];
  byId("history").hidden = !fill(byId("history"), ...parts).firstChild;
}

function fakesTile(it) {
  if (!wasScanned(it)) return tile("div", "unknown", "–", "it was not scanned");
  const tone = fakes(it) ? "doubtful" : it.tests && !isIncomplete(it) ? "pass" : "unknown";
  return tile("div", tone, number(fakes(it)), isIncomplete(it) ? "tests cannot fail, of those read" : "tests cannot fail");
}

function openRepository(it) {
  fill(byId("answer"), element("bdi", {}, it.repo));
  fill(byId("remarks"), ...remarks(it).map((remark) => element("p", {}, remark)));
  // A part of a tree says nothing about the compliance of the whole.
  const results = it.part ? [] : [
    tile("div", it.assessment, spelled(it.assessment), "has tests that are collected"),
    tile("div", it.strict_assessment, spelled(it.strict_assessment), "strict: has a checked test"),
  ];
  fill(byId("tiles"), ...results, fakesTile(it), ...runTiles(it));
  drawChart([it]);
  drawHistory(it);
  const languages = Object.entries(it.languages).map(([name, count]) => `${name} ${number(count)}`);
  const facts = [...languages, it.commit && `commit ${it.commit}`, it.tool && `goesred ${it.tool.version}`, it.inventory_digest];
  fill(byId("facts"), facts.filter(Boolean).join(" · "));

  Object.assign(view, { findings: withIds(parse(findingBlocks[it.index])), findingRows: PAGE });
  const counted = (name, field) => option(`${name} (${number(view.findings.filter((own) => own[field] === name).length)})`, name);
  const rules = [...new Set(view.findings.map((own) => own.rule))].sort();
  fill(byId("rule"), option("Every rule", ""), ...rules.map((rule) => counted(rule, "rule")));
  fill(byId("level"), option("Every level", ""), ...LEVELS.map((level) => counted(level, "kind")));
}

function findingArticle(it) {
  const isChosen = it.id === chosen("finding");
  const href = addressWith({ finding: it.id });
  return element(
    "article", { className: `finding ${it.kind}`, ariaCurrent: isChosen },
    element("div", {}, badge(it.kind), " ", it.message),
    quiet(element("a", { id: `finding-${it.id}`, href }, element("bdi", {}, it.path), `:${it.line}`), ` · ${it.rule}`),
    element("pre", {}, it.snippet),
    it.cause && quiet(`Line ${it.cause.line}: ${it.cause.label}`),
    it.cause && element("pre", { className: "cause" }, it.cause.snippet),
    quiet(it.reason ? `Suppressed: ${it.reason}` : mends[it.rule] && `To mend it, ${mends[it.rule]}.`),
  );
}

function drawFindings(open) {
  const [wanted, rule, level, id] = [chosen("find").trim().toLowerCase(), chosen("rule"), chosen("level"), chosen("finding")];
  const shown = view.findings.filter((it) => (!rule || it.rule === rule) && (!level || it.kind === level)
    && [it.path, it.rule, it.message, it.snippet].join(" ").toLowerCase().includes(wanted));
  if (chosen("order") === "path") shown.sort((a, b) => compare(a.path, b.path) || a.line - b.line);
  view.findingRows = Math.max(view.findingRows, shown.findIndex((it) => it.id === id) + 1);
  const isLost = id && !view.findings.some((it) => it.id === id);
  fill(byId("findings"), isLost && quiet("The linked finding is not in this report."), ...shown.slice(0, view.findingRows).map(findingArticle));
  const none = isIncomplete(open) ? "No findings in what was read" : "No findings";
  fill(byId("finding-count"), view.findings.length ? `${number(shown.length)} of ${number(view.findings.length)}` : none);
  byId("more-findings").hidden = shown.length <= view.findingRows;
}

function chosenRepository() {
  const plain = (name) => name.replace(/^(\.\/)+|\/+$/g, "");
  const name = chosen("repo");
  if (isSingle) return repositories[0];
  return name ? repositories.find((it) => it.repo === name) ?? repositories.find((it) => plain(it.repo) === plain(name)) : undefined;
}

function draw() {
  const focused = document.activeElement?.id;
  const open = chosenRepository();
  byId("fleet").hidden = Boolean(open);
  byId("detail").hidden = !open || !wasScanned(open);
  byId("back").hidden = !open || isSingle;
  byId("back").href = addressWith({ repo: "", ...NO_FINDING_CHOSEN });
  if (!open) byId("history").hidden = true;
  if (open && open !== view.open) openRepository(open);
  view.open = open;
  for (const [id, name] of Object.entries({ ...FLEET_CONTROLS, ...FINDING_CONTROLS })) {
    if (byId(id).value !== chosen(name)) byId(id).value = chosen(name);
  }
  if (open) drawFindings(open); else drawFleet();
  // A control that was drawn anew takes over the keyboard's focus.
  if (focused) byId(focused)?.focus({ preventScroll: true });
}

function follow() {
  const before = view.open;
  draw();
  const finding = byId(`finding-${chosen("finding")}`);
  if (finding) {
    finding.focus();
  } else if (view.open !== before) {
    scrollTo(0, 0);
    byId("answer").focus();
  }
}

fill(byId("filter"), option("Every repository", ""), ...GROUPS.map((it) => option(it.label, it.id)));
fill(byId("gone"), gone.length && `Only in the previous inventory: ${gone.join(", ")}`);
for (const [id, name] of Object.entries({ ...FLEET_CONTROLS, ...FINDING_CONTROLS })) {
  byId(id).oninput = () => choose({ [name]: byId(id).value });
}
byId("more-rows").onclick = () => { view.rows += PAGE; draw(); };
byId("more-findings").onclick = () => { view.findingRows += PAGE; draw(); };
addEventListener("hashchange", follow);
follow();
