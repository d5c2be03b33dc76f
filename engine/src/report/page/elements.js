"use strict";

// What every view is built from: text, elements, and the address.

// Lists are drawn a page at a time, so their length does not slow the report.
const PAGE = 200;

const byId = (id) => document.getElementById(id);
const number = (count) => count.toLocaleString("en");
const counted = (count, noun) => `${number(count)} ${noun}${count === 1 ? "" : "s"}`;
const percent = (share) => `${(share * 100).toLocaleString("en", { maximumFractionDigits: 2 })}%`;
const sum = (counts) => counts.reduce((total, count) => total + count, 0);
const spelled = (name) => name.replace("_", " ");

const alphabet = new Intl.Collator("en", { numeric: true });
const compare = (left, right) => (typeof left === "string" ? alphabet.compare(left, right) : left - right);

/** Whether a text has every word of a search, in any order. */
function searchFor(search) {
  const words = search.toLowerCase().split(/\s+/);
  return (text) => {
    const lower = text.toLowerCase();
    return words.every((word) => lower.includes(word));
  };
}

/** Text with each character that would turn its direction written out, and so not obeyed. */
const visible = (text) => text.replace(/\p{Bidi_Control}/gu, (mark) => (
  `⟨U+${mark.codePointAt(0).toString(16).toUpperCase().padStart(4, "0")}⟩`));

/** Strings among the children become text, and never markup. */
function fill(parent, ...children) {
  parent.replaceChildren(...children.filter(Boolean).map((child) => (typeof child === "string" ? visible(child) : child)));
  return parent;
}

const element = (tag, properties, ...children) => fill(Object.assign(document.createElement(tag), properties), ...children);
const quiet = (...children) => element("p", { className: "quiet" }, ...children);
const badge = (name) => element("span", { className: `badge ${name}` }, spelled(name));
const option = (label, value) => element("option", { value }, label);
const tile = (tag, tone, figure, label) => element(tag, { className: `tile ${tone}` }, element("b", {}, figure), label);

/** A list under a title that opens. `line` gives the children for one item. */
function folded(title, items, line) {
  if (!items.length) return undefined;
  const list = element("ul", {});
  const more = element("button", { className: "more" }, "Show more");
  function addPage() {
    const added = items.slice(list.children.length, list.children.length + PAGE)
      .map((item) => element("li", { tabIndex: -1 }, ...line(item)));
    list.append(...added);
    more.hidden = list.children.length === items.length;
    return added[0];
  }
  addPage();
  more.onclick = () => addPage().focus();
  const summary = element("summary", {}, `${title} (${number(items.length)})`);
  return element("details", { open: items.length <= 10 }, summary, list, more);
}

// The address holds all that the reader chose, so that a reload or a link shows the same.

const NO_FINDING_CHOSEN = { find: "", rule: "", level: "", order: "", finding: "" };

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

/** What is chosen under `name`, if the list `id` offers it. An old link may name what is gone. */
function offered(id, name) {
  return [...byId(id).options].some((choice) => choice.value === chosen(name)) ? chosen(name) : "";
}

/** What is drawn, beyond what the address says. */
const view = { open: undefined, rows: PAGE, findings: [], findingRows: PAGE };
