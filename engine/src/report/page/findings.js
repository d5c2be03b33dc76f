// The findings of the repository that is open.

const LEVELS = ["error", "warning", "note", "suppressed"];

function digest(text) {
  let hash = 0x811c9dc5;
  for (const character of text) hash = Math.imul(hash ^ character.codePointAt(0), 0x01000193) >>> 0;
  return hash.toString(16).padStart(8, "0");
}

/**
 * Gives each finding an id that holds no line, so that it outlasts edits above it. Findings that are
 * alike in all else are numbered out of their count, so no link moves to another when one is mended.
 */
function withIds(findings) {
  const alike = new Map();
  const all = findings.map((finding) => ({ test: [], further_lines: [], ...finding, kind: finding.reason ? "suppressed" : finding.level }));
  for (const finding of all) {
    // A line of an earlier release names its test only in its message.
    const owner = finding.test.length ? finding.test : [finding.message];
    const id = digest([finding.path, finding.rule, ...owner, finding.snippet].join("\n"));
    if (!alike.has(id)) alike.set(id, []);
    alike.get(id).push(finding);
  }
  for (const [id, group] of alike) {
    group.sort((one, other) => one.line - other.line);
    group.forEach((finding, index) => { finding.id = group.length > 1 ? `${id}-${index + 1}-of-${group.length}` : id; });
  }
  return all;
}

function openFindings(repo) {
  Object.assign(view, { findings: withIds(parse(findingBlocks[repo.index])), findingRows: PAGE });
  const choice = (name, field) => option(`${name} (${number(view.findings.filter((finding) => finding[field] === name).length)})`, name);
  const rules = [...new Set(view.findings.map((finding) => finding.rule))].sort();
  fill(byId("rule"), option("Every rule", ""), ...rules.map((rule) => choice(rule, "rule")));
  fill(byId("level"), option("Every level", ""), ...LEVELS.map((level) => choice(level, "kind")));
}

function findingArticle(finding) {
  const link = element("a", { id: `finding-${finding.id}`, href: addressWith({ finding: finding.id }) }, element("bdi", {}, finding.path), `:${finding.line}`);
  return element(
    "article", { className: `finding ${finding.kind}`, ariaCurrent: finding.id === chosen("finding") },
    element("div", {}, badge(finding.kind), " ", finding.message),
    quiet(link, finding.test.length > 1 && ` · ${finding.test.slice(0, -1).join(" › ")}`, ` · ${finding.rule}`),
    element("pre", {}, [finding.snippet, ...finding.further_lines].join("\n")),
    finding.cause && quiet(`Line ${finding.cause.line}: ${finding.cause.label}`),
    finding.cause && element("pre", { className: "cause" }, finding.cause.snippet),
    quiet(finding.reason ? `Suppressed: ${finding.reason}` : mends[finding.rule] && `To mend it, ${mends[finding.rule]}.`),
  );
}

function drawFindings(repo) {
  const [rule, level, id] = [offered("rule", "rule"), offered("level", "level"), chosen("finding")];
  const isFound = searchFor(chosen("find"));
  const text = (finding) => [finding.path, finding.rule, finding.message, finding.snippet, ...finding.test, ...finding.further_lines].join(" ");
  const isWanted = (finding) => (!rule || finding.rule === rule) && (!level || finding.kind === level) && isFound(text(finding));
  // A link holds even if its finding no longer passes the filters that came with it.
  const shown = view.findings.filter((finding) => finding.id === id || isWanted(finding));
  if (chosen("order") === "path") shown.sort((one, other) => compare(one.path, other.path) || one.line - other.line);
  view.findingRows = Math.max(view.findingRows, shown.findIndex((finding) => finding.id === id) + 1);
  const notices = [
    id && !shown.some((finding) => finding.id === id) && "The linked finding is gone: it is not in this report.",
    chosen("rule") !== rule && `This repository has no finding of ${chosen("rule")}, so every rule is shown.`,
  ];
  fill(byId("notices"), ...notices.filter(Boolean).map((notice) => element("p", {}, notice)));
  fill(byId("findings"), ...shown.slice(0, view.findingRows).map(findingArticle));
  const none = isIncomplete(repo) ? "No findings in what was read" : "No findings";
  fill(byId("finding-count"), view.findings.length ? `${number(shown.length)} of ${number(view.findings.length)}` : none);
  byId("more-findings").hidden = shown.length <= view.findingRows;
}
