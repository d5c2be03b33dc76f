// Tests by verdict, and checked tests over time.

function bar(verdicts) {
  const present = VERDICTS.filter((verdict) => verdicts[verdict]);
  const title = present.map((verdict) => `${number(verdicts[verdict])} ${verdict}`).join(", ") || "no tests";
  const parts = present.map((verdict) => element("span", { className: verdict, style: `flex: ${verdicts[verdict]}` }));
  return element("div", { className: "bar", role: "img", ariaLabel: title, title }, ...parts);
}

function drawVerdicts(shown) {
  const totals = Object.fromEntries(VERDICTS.map((verdict) => [verdict, sum(shown.map((repo) => repo.verdicts[verdict]))]));
  const tests = sum(Object.values(totals));
  byId("summary").hidden = !shown.some(wasScanned);
  fill(byId("share"), tests ? `${number(totals.checked)} of ${number(tests)} tests can go red` : "No tests found");
  fill(byId("chart"), bar(totals));
  fill(byId("legend"), ...VERDICTS.map((verdict) => element("li", { className: verdict }, `${number(totals[verdict])} ${verdict}`)));
}

/** One point for each inventory of the series. It is missing where that lacks the repository. */
function pointsOf(repo) {
  const points = series.map(() => undefined);
  for (const point of repo.history) points[point.inventory] = point;
  points[series.length - 1] = { assessment: repo.assessment, checked: repo.verdicts.checked, unchecked: fakes(repo) };
  return points;
}

const described = (point) => (point ? `${number(point.checked)} checked, ${number(point.unchecked)} cannot fail` : "not in this inventory");

/** A column for each point, as high as its tests are many. */
function columns(points) {
  const most = Math.max(1, ...points.map((point) => (point ? point.checked + point.unchecked : 0)));
  const part = (className, count) => count && element("span", { className, style: `height: ${(100 * count) / most}%` });
  return points.map((point) => element("div", { className: "column" }, part("hollow", point?.unchecked), part("checked", point?.checked)));
}

function sparkline(repo) {
  const points = pointsOf(repo);
  const title = points.map((point, index) => `${inventoryLabel(series[index])}: ${described(point)}`).join("; ");
  return element("div", { className: "sparkline", role: "img", ariaLabel: visible(title), title: visible(title) }, ...columns(points));
}

/** `result` says how a point stands with the check. */
function drawSeries(points, result) {
  byId("over-time").hidden = !isCompared;
  const figures = columns(points).map((column, index) => element(
    "li", {}, column,
    element("b", {}, series[index].name),
    quiet(series[index].date),
    points[index] && quiet(result(points[index])),
    quiet(described(points[index])),
  ));
  fill(byId("series"), ...figures);
}
