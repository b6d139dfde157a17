// Histograms, percentile curves, and a sweep's trade-off.

const PLOT = { height: 240, left: 56, top: 26, bottom: 216 };
const DASHES = ["none", "7 3", "2 3", "9 3 2 3", "4 5"];

/** Each series has a dash as well as a hue. A total, which comes first, is drawn in ink. */
function stroke(index, hasTotal) {
  if (hasTotal && index === 0) return { stroke: "var(--ink)" };
  const hue = hasTotal ? index - 1 : index;
  return { stroke: `var(--s${hue % 6})`, "stroke-dasharray": DASHES[index % DASHES.length] };
}

function plot(figure, title) {
  const { root, width } = canvas(figure, PLOT.height, title);
  svg(root, "text", { x: 0, y: 12, class: "name" }, title);
  return { root, right: width - 28 };
}

function drawHistogram(figure, { name, count, bins }, bound) {
  const { left, top, bottom } = PLOT;
  const beyond = bins.beyond ? `, ${bins.beyond} of them beyond the last bar` : "";
  const { root, right } = plot(figure, `${name}: ${count} samples${beyond}`);
  const { edges, counts } = bins;
  const boundFits = bound && bound <= edges.at(-1) * 1.6;
  const shown = boundFits ? [...edges, bound] : edges;
  const room = edges[1] - edges[0];
  const x = bins.logarithmic
    ? logarithmic(shown, left, right)
    : linear(Math.max(0, Math.min(...shown) - room), Math.max(...shown) + room, left, right);
  const y = linear(0, Math.max(...counts) * 1.12, bottom, top);
  for (const tick of y.ticks(5, 1)) rule(root, y(tick), left, right, tick);
  for (const tick of x.ticks((right - left) / 60)) post(root, x(tick), bottom - 4, bottom, duration(tick));
  counts.forEach((samples, index) => {
    const [from, to] = edges.slice(index);
    const column = { x: x(from), width: Math.max(1, x(to) - x(from) - 1) };
    const height = samples ? Math.max(1.5, bottom - y(samples)) : 0;
    const tip = `${duration(from)} to ${duration(to)}: ${samples}`;
    svg(root, "rect", { ...column, y: bottom - height, height, class: "ok" });
    svg(root, "rect", { ...column, y: top, height: bottom - top, class: "reach", tip });
  });
  if (!bound) return;
  const at = boundFits ? x(bound) : right;
  if (boundFits) svg(root, "line", { x1: at, x2: at, y1: top, y2: bottom, class: "alarm" });
  const label = `bound ${duration(bound)}${boundFits ? "" : " →"}`;
  svg(root, "text", { x: at - 5, y: top + 8, "text-anchor": "end", class: "alarm" }, label);
}

const percentile = (nines) => `p${Number((100 - 100 / 10 ** nines).toFixed(Math.max(0, Math.ceil(nines - 1.5))))}`;

function drawCurves(figure, { series, bound, total }, chosen) {
  const { left, top, bottom } = PLOT;
  const { root, right } = plot(figure, "By percentile");
  const ends = series.flatMap(({ curve }) => [curve[0], curve.at(-1)]);
  const reach = Math.max(1, ...ends.map(([nines]) => nines));
  const x = linear(0, reach, left, right);
  // A few instant recoveries would flatten everything else against the top.
  const floors = series.map(({ curve }) => Math.max(curve[0][1], curve.find(([n]) => n >= 0.29)[1] / 5));
  const y = logarithmic([...floors, ...series.map(({ curve }) => curve.at(-1)[1]), ...(bound ? [bound] : [])], bottom, top);
  for (const tick of y.ticks(7)) rule(root, y(tick), left, right, duration(tick));
  const posts = [Math.log10(2), 1, 2, 3, 4, 5, 6, 7].filter((nines) => nines <= reach);
  for (const nines of posts) post(root, x(nines), top, bottom, percentile(nines));
  if (bound) {
    svg(root, "line", { x1: left, x2: right, y1: y(bound), y2: y(bound), class: "alarm" });
    svg(root, "text", { x: left + 5, y: y(bound) + 14, class: "alarm" }, `bound ${duration(bound)}`);
  }
  // With a few faults the total is shown among them. More would bury it.
  const picked = total && chosen === 0 && series.length <= 7 ? undefined : series[chosen];
  for (const [index, one] of [...series.entries()].reverse()) {
    const points = one.curve.map(([nines, length]) => `${x(nines)},${y(length)}`).join(" ");
    svg(root, "polyline", { points, class: picked && picked !== one ? "line faint" : "line", ...stroke(index, total) });
  }
  const { name, curve } = series[chosen] ?? { curve: [] };
  curve.slice(1).forEach(([nines, length], index) => {
    const from = x(curve[index][0]);
    const tip = `${name}\n${percentile(nines)}: ${duration(length)}`;
    svg(root, "rect", { x: from, width: x(nines) - from, y: top, height: bottom - top, class: "reach", tip });
  });
}

function drawTradeoff(figure, points) {
  const { left, top, bottom } = PLOT;
  const { root, right } = plot(figure, "Recovery from p50 to p99, and needless elections a minute");
  const most = Math.max(1, ...points.map((point) => point.needless));
  // Several values often have no needless election at all, so each gets a column of its own.
  const x = linear(-0.5, points.length - 0.5, left, right);
  const y = logarithmic(points.flatMap(({ p50, p99 }) => [p50, p99]), bottom - 62, top);
  for (const tick of y.ticks(5)) rule(root, y(tick), left, right, duration(tick));
  rule(root, bottom, left, right, "needless");
  points.forEach(({ value, p50, p99, needless }, index) => {
    const [at, colour] = [x(index), stroke(index).stroke];
    const height = (needless / most) * 38;
    const centred = { x: at, "text-anchor": "middle" };
    svg(root, "line", { x1: at, x2: at, y1: y(p50), y2: y(p99), class: "line", stroke: colour });
    svg(root, "circle", { cx: at, cy: y(p99), r: 3.5, fill: "var(--card)", stroke: colour, "stroke-width": 2 });
    svg(root, "circle", { cx: at, cy: y(p50), r: 5, fill: colour });
    svg(root, "rect", { x: at - 12, width: 24, y: bottom - height, height, fill: colour });
    svg(root, "text", { ...centred, y: bottom - height - 4 }, Number(needless.toPrecision(3)));
    svg(root, "text", { ...centred, y: bottom + 15 }, value.slice(0, (x(1) - x(0)) / 6));
    const tip = `${value}\np50 ${duration(p50)}, p99 ${duration(p99)}\n${needless.toFixed(2)} needless elections a minute`;
    svg(root, "rect", { x: x(index - 0.5), width: x(1) - x(0), y: top, height: bottom - top, class: "reach", tip });
  });
}

/** The legend, whose chips also choose a series. */
function chooser(host, { series, total }, chosen, draw) {
  const chips = host.querySelector(".chips");
  const redraw = () => {
    press(chips, chosen);
    draw(chosen);
  };
  for (const [index, { name }] of series.length > 1 ? series.entries() : []) {
    const chip = button(chips, name, () => {
      chosen = index;
      redraw();
    });
    const sample = svg(chip, "svg", { width: 22, height: 6 });
    svg(sample, "path", { d: "M0 3H22", class: "line", ...stroke(index, total) });
    chip.prepend(sample);
  }
  keepDrawn(redraw);
}

for (const host of document.querySelectorAll("[data-distribution]")) {
  const distribution = { ...data.distributions[host.dataset.distribution], total: true };
  chooser(host, distribution, 0, (chosen) => {
    drawHistogram(host.querySelector(".histogram"), distribution.series[chosen], distribution.bound);
    drawCurves(host.querySelector(".curves"), distribution, chosen);
  });
}

if (data.sweep?.series.length) {
  const host = document.getElementById("sweep");
  chooser(host, data.sweep, -1, (chosen) => {
    drawCurves(host.querySelector(".curves"), data.sweep, chosen);
    drawTradeoff(host.querySelector(".tradeoff"), data.sweep.points);
  });
}
