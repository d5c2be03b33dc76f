// Draws what the address names, and keeps the keyboard's place.

const CONTROLS = { search: "search", filter: "show", "finding-search": "find", rule: "rule", level: "level", order: "order" };

function chosenRepository() {
  const plain = (name) => name.replace(/^(\.\/)+|\/+$/g, "");
  const name = chosen("repo");
  if (isSingle) return repositories[0];
  return name ? repositories.find(({ repo }) => repo === name) ?? repositories.find(({ repo }) => plain(repo) === plain(name)) : undefined;
}

function draw() {
  const [focused, left, open] = [document.activeElement?.id, view.open, chosenRepository()];
  byId("fleet").hidden = Boolean(open);
  byId("detail").hidden = !open || !wasScanned(open);
  byId("back").hidden = !open || isSingle;
  byId("back").href = addressWith({ repo: "", ...NO_FINDING_CHOSEN });
  if (!open) byId("history").hidden = true;
  if (open && open !== left) openRepository(open);
  view.open = open;
  for (const [id, name] of Object.entries(CONTROLS)) {
    const value = byId(id).options ? offered(id, name) : chosen(name);
    if (byId(id).value !== value) byId(id).value = value;
  }
  if (open) drawFindings(open); else drawFleet(left);
  // A control that was drawn anew takes over the keyboard's focus.
  if (focused) byId(focused)?.focus({ preventScroll: true });
}

function follow() {
  const left = view.open;
  draw();
  const target = view.open ? byId(`finding-${chosen("finding")}`) : byId(`repository-${left?.index}`);
  if (target) {
    target.focus();
  } else if (view.open && byId("notices").firstChild) {
    byId("notices").focus();
  } else if (view.open !== left) {
    scrollTo(0, 0);
    byId("answer").focus();
  }
}

/** The button may vanish, so the keyboard goes on from the first row that it added. */
function showMore(list, field) {
  const first = byId(list).children.length;
  view[field] += PAGE;
  draw();
  byId(list).children[first].querySelector("a").focus();
}

const dated = series.at(-1)?.date || isCompared;
fill(byId("inventories"), dated && ` · ${inventoryLabel(series.at(-1))}`, isCompared && `, compared with ${inventoryLabel(series.at(-2))}`);
fill(byId("filter"), option("Every repository", ""), ...GROUPS.map((group) => option(group.label, group.id)));
fill(byId("gone"), folded("Only in the previous inventory", gone, (name) => [name]));
for (const [id, name] of Object.entries(CONTROLS)) {
  byId(id).oninput = () => choose({ finding: "", [name]: byId(id).value });
}
byId("more-rows").onclick = () => showMore("rows", "rows");
byId("more-findings").onclick = () => showMore("findings", "findingRows");
addEventListener("hashchange", follow);
follow();
