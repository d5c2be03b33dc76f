"use strict";

// Lists are drawn a page at a time, so their length does not slow the report.
const PAGE = 200;
const VERDICTS = ["checked", "hollow", "placeholder", "skipped", "uncollected"];
const RESULTS = ["fail", "unknown", "pass", "not_applicable"];
const TRENDS = ["worse", "unclear", "same", "new", "better"];

const byId = (id) => document.getElementById(id);
const blocks = (kind) => [...document.querySelectorAll(`script[data-kind="${kind}"]`)];
const parse = (block) => JSON.parse(block.textContent);
const number = (count) => count.toLocaleString("en");
const sum = (counts) => counts.reduce((total, count) => total + count, 0);
const compare = (left, right) => (left > right) - (left < right);
const spelled = (name) => name.replace("_", " ");

/** Strings among the children become text, and never markup. */
function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

const mends = parse(blocks("mends")[0]);
const gone = parse(blocks("gone")[0]);
const findingBlocks = blocks("findings");
const repositories = blocks("repository").map(parse).map((it, index) => ({
  ...it,
  index,
  words: [it.repo, it.commit, ...Object.keys(it.languages), ...Object.keys(it.rules)].join(" ").toLowerCase(),
}));
const isCompared = repositories.some((it) => it.since_previous);
const isSingle = repositories.length === 1 && !isCompared;

const checkedShare = (it) => (it.tests ? it.verdicts.checked / it.tests : -1);
const findingCount = (it) => sum(Object.values(it.rules));
const badge = (name) => element("span", { className: `badge ${name}` }, spelled(name));

const GROUPS = [
  { tone: "pass", label: "pass", holds: (it) => it.assessment === "pass" },
  { tone: "fail", label: "fail", holds: (it) => it.assessment === "fail" },
  { tone: "doubtful", label: "only look tested", holds: (it) => it.assessment === "pass" && it.strict_assessment === "fail" },
  { tone: "unknown", label: "unknown", holds: (it) => it.assessment === "unknown" },
  { tone: "not_applicable", label: "not applicable", holds: (it) => it.assessment === "not_applicable", isMinor: true },
  ...(isCompared ? ["better", "worse"] : []).map((trend) => (
    { tone: trend, label: `got ${trend}`, holds: (it) => it.since_previous.trend === trend })),
];

const COLUMNS = [
  { title: "Repository", key: (it) => it.repo, cell: nameCell },
  { title: "Result", key: (it) => RESULTS.indexOf(it.assessment), cell: (it) => badge(it.assessment) },
  { title: "Strict", key: (it) => RESULTS.indexOf(it.strict_assessment), cell: (it) => badge(it.strict_assessment) },
  { title: "Verdicts", key: checkedShare, cell: (it) => bar(it.verdicts) },
  numeric("Tests", (it) => it.tests),
  numeric("Cannot fail", (it) => it.tests - it.verdicts.checked),
  numeric("Findings", findingCount),
  ...(isCompared ? [{ title: "Change", key: (it) => TRENDS.indexOf(it.since_previous.trend), cell: trendCell }] : []),
];
const [, RESULT, STRICT] = COLUMNS;

const view = { column: RESULT, direction: 1, rows: PAGE, findings: [], findingRows: PAGE };

function numeric(title, key) {
  return { title, key, cell: (it) => number(key(it)), className: "number" };
}

function nameCell(it) {
  const link = element("a", { href: `#${it.index}` }, it.repo);
  return element("div", {}, link, element("p", { className: "quiet" }, it.reason ?? ""));
}

function trendCell(it) {
  const { trend, was } = it.since_previous;
  const causes = was ? [
    [was.assessment !== it.assessment, `was ${spelled(was.assessment)}`],
    [was.strict_assessment !== it.strict_assessment, `strict was ${spelled(was.strict_assessment)}`],
    [was.unchecked !== it.tests - it.verdicts.checked, `${number(was.unchecked)} could not fail`],
    [was.checked !== it.verdicts.checked, `${number(was.checked)} were checked`],
  ] : [];
  const cause = causes.find(([applies]) => applies)?.[1] ?? "";
  return element("span", {}, badge(trend), " ", element("span", { className: "quiet" }, cause));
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
  byId("share").textContent = tests ? `${number(totals.checked)} of ${number(tests)} tests can go red` : "No tests found";
  byId("chart").replaceChildren(bar(totals));
  byId("legend").replaceChildren(...VERDICTS.map((it) => element("li", { className: it }, `${number(totals[it])} ${it}`)));
}

function drawFleet() {
  const filter = byId("filter");
  const passing = repositories.filter(GROUPS[0].holds).length;
  byId("answer").textContent = `${number(passing)} of ${number(repositories.length)} repositories pass`;
  byId("tiles").replaceChildren(...GROUPS.filter((group) => !group.isMinor).map((group) => {
    const button = tile("button", group.tone, number(repositories.filter(group.holds).length), group.label);
    button.ariaPressed = filter.value === group.tone;
    button.onclick = () => {
      filter.value = filter.value === group.tone ? "" : group.tone;
      drawFleet();
    };
    return button;
  }));
  drawChart(repositories);

  byId("headings").replaceChildren(...COLUMNS.map((column) => {
    const onclick = () => {
      view.direction = column === view.column ? -view.direction : column.className ? -1 : 1;
      view.column = column;
      drawFleet();
    };
    const ariaSort = column !== view.column ? "none" : view.direction > 0 ? "ascending" : "descending";
    return element("th", { className: column.className ?? "", ariaSort }, element("button", { onclick }, column.title));
  }));

  const wanted = byId("search").value.trim().toLowerCase();
  const group = GROUPS.find((it) => it.tone === filter.value);
  const by = (key, left, right) => compare(key(left), key(right));
  const shown = repositories
    .filter((it) => it.words.includes(wanted) && (!group || group.holds(it)))
    .sort((a, b) => view.direction * by(view.column.key, a, b) || by(STRICT.key, a, b) || by(checkedShare, a, b));
  const cells = (it) => COLUMNS.map((column) => element("td", { className: column.className ?? "" }, column.cell(it)));
  byId("rows").replaceChildren(...shown.slice(0, view.rows).map((it) => element("tr", {}, ...cells(it))));
  byId("count").textContent = `${number(shown.length)} of ${number(repositories.length)}`;
  byId("more-rows").hidden = shown.length <= view.rows;
}

function openRepository(it) {
  byId("answer").textContent = it.repo;
  byId("tiles").replaceChildren(
    tile("div", it.assessment, spelled(it.assessment), "has tests that are collected"),
    tile("div", it.strict_assessment, spelled(it.strict_assessment), "strict: has a checked test"),
    tile("div", it.tests > it.verdicts.checked ? "doubtful" : "pass", number(it.tests - it.verdicts.checked), "tests cannot fail"),
  );
  drawChart([it]);
  const languages = Object.entries(it.languages).map(([name, count]) => `${name} ${number(count)}`);
  byId("name").textContent = "Findings";
  byId("facts").textContent = [it.reason, ...languages, it.commit && `commit ${it.commit}`, it.inventory_digest].filter(Boolean).join(" · ");
  const rules = Object.entries(it.rules).map(([rule, count]) => new Option(`${rule} (${number(count)})`, rule));
  byId("rule").replaceChildren(new Option("Every rule", ""), ...rules);
  byId("finding-search").value = "";
  Object.assign(view, { findings: parse(findingBlocks[it.index]), findingRows: PAGE });
  drawFindings();
}

function drawFindings() {
  const wanted = byId("finding-search").value.trim().toLowerCase();
  const rule = byId("rule").value;
  const shown = view.findings.filter((it) => (
    (!rule || it.rule === rule) && [it.path, it.rule, it.message, it.snippet].join(" ").toLowerCase().includes(wanted)));
  if (byId("order").value === "path") shown.sort((a, b) => compare(a.path, b.path) || a.line - b.line);
  byId("findings").replaceChildren(...shown.slice(0, view.findingRows).map((it) => element(
    "article", { className: `finding ${it.level}` },
    element("div", {}, badge(it.level), " ", it.message),
    element("p", { className: "quiet" }, `${it.path}:${it.line} · ${it.rule}`),
    element("pre", {}, it.snippet),
    element("p", { className: "quiet" }, mends[it.rule] ? `To mend it, ${mends[it.rule]}.` : ""),
  )));
  byId("finding-count").textContent = view.findings.length ? `${number(shown.length)} of ${number(view.findings.length)}` : "No findings";
  byId("more-findings").hidden = shown.length <= view.findingRows;
}

function route() {
  const open = repositories[isSingle ? 0 : parseInt(location.hash.slice(1), 10)];
  byId("fleet").hidden = Boolean(open);
  byId("detail").hidden = !open;
  if (open) openRepository(open); else drawFleet();
  scrollTo(0, 0);
}

byId("filter").append(new Option("Every repository", ""), ...GROUPS.map((it) => new Option(it.label, it.tone)));
byId("gone").textContent = gone.length ? `Only in the previous inventory: ${gone.join(", ")}` : "";
byId("back").hidden = isSingle;
for (const id of ["search", "filter"]) byId(id).oninput = drawFleet;
for (const id of ["finding-search", "rule", "order"]) byId(id).oninput = drawFindings;
byId("more-rows").onclick = () => { view.rows += PAGE; drawFleet(); };
byId("more-findings").onclick = () => { view.findingRows += PAGE; drawFindings(); };
addEventListener("hashchange", route);
route();
