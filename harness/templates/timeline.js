// One trial at a time: a lane for each node, zoomable, with the logs around a violation.

const LANE = { top: 20, pitch: 25, height: 20, latency: 110, letter: 6.4, boldLetter: 7.7 };
const SHORTEST_VIEW = 200;

const instant = (micros) => `${Number((micros / 1e6).toFixed(6))} s`;
const extent = (from, to) => `${instant(from)} to ${instant(to)} (${duration(to - from)})`;

function drawSpans(root, trial, view, x, bottom) {
  // A candidacy is often over within a pixel, and would vanish under the next span.
  const [shade, under, over] = [svg(root, "g"), svg(root, "g"), svg(root, "g")];
  for (const [lane, from, to, kind, label, detail] of trial.spans) {
    if (to < view.from || from > view.to) continue;
    const left = x(Math.max(from, view.from));
    const brief = kind === "candidate";
    const width = Math.max(brief ? 3 : 1, x(Math.min(to, view.to)) - left - 1);
    if (kind === "shade") {
      svg(shade, "rect", { x: left, width, y: LANE.top - 3, height: bottom - LANE.top + 3, class: kind });
      continue;
    }
    const y = LANE.top + lane * LANE.pitch;
    const tip = `${detail}\n${extent(from, to)}`;
    svg(brief ? over : under, "rect", { x: left, width, y, height: LANE.height, rx: 2, class: kind, tip });
    const room = Math.floor((width - 4) / (kind === "leader" ? LANE.boldLetter : LANE.letter));
    const text = label.length <= room ? label : room >= 8 && `${label.slice(0, room - 1)}…`;
    if (text) svg(root, "text", { x: left + 4, y: y + 14, class: `inside on-${kind}` }, text);
  }
}

/** The operations that fit no order, one to a lane. Most are too short to hold their text. */
function drawOperations(root, operations, view, x, top) {
  operations.forEach(({ from, to, text }, lane) => {
    if (to < view.from || from > view.to) return;
    const [left, right, y] = [x(Math.max(from, view.from)), x(Math.min(to, view.to)), top + lane * LANE.pitch];
    const tip = `${text}\n${extent(from, to)}`;
    svg(root, "rect", { x: left, width: Math.max(2, right - left), y: y + 3, height: 14, rx: 2, class: "operation", tip });
    const room = text.length * LANE.letter + 12;
    const place = left - room > x(view.from) ? { x: left - 6, "text-anchor": "end", class: "inside" }
      : right + room < x(view.to) ? { x: right + 8, class: "inside" }
      : { x: left + 4, class: "on-operation" };
    svg(root, "text", { y: y + 14, ...place }, text);
  });
}

function drawLatency(root, trial, view, x, top) {
  const y = logarithmic(trial.latency.map(([, length]) => length), top + LANE.latency - 6, top + 20);
  for (const tick of y.ticks(3)) rule(root, y(tick), x(view.from), x(view.to), duration(tick));
  const title = "Latency of the slowest operations: ● succeeded, × failed or unknown";
  svg(root, "text", { x: x(view.from) + 3, y: top + 12 }, title);
  for (const [due, length, ok] of trial.latency) {
    if (due < view.from || due > view.to) continue;
    const tip = `${ok ? "succeeded" : "failed or unknown"} after ${duration(length)}\ndue at ${instant(due)}`;
    if (ok) svg(root, "circle", { cx: x(due), cy: y(length), r: 2, class: "ok", tip });
    else svg(root, "path", { d: `M${x(due) - 2.5} ${y(length) - 2.5}l5 5m0-5l-5 5`, class: "not-ok", tip });
  }
}

function drawViolations(root, trial, view, x, bottom) {
  let labelled = -Infinity;
  for (const { t, check, message } of trial.violations.toSorted((a, b) => a.t - b.t)) {
    if (t < view.from || t > view.to) continue;
    svg(root, "line", { x1: x(t), x2: x(t), y1: 14, y2: bottom, class: "alarm" });
    svg(root, "rect", { x: x(t) - 4, width: 8, y: 0, height: bottom, class: "reach", tip: message });
    const at = Math.min(x(t) - 4, x(view.to) - (check.length + 2) * 7);
    if (at < labelled) continue;
    svg(root, "text", { x: at, y: 11, class: "alarm" }, `✕ ${check}`);
    labelled = at + (check.length + 3) * 7;
  }
}

/** Returns the scale of time, for the pointer. */
function drawTimeline(figure, trial, operations, view) {
  const lanes = [...trial.lanes, ...operations.map(({ client }) => `client ${client}`)];
  const lanesEnd = LANE.top + lanes.length * LANE.pitch;
  const bottom = lanesEnd + (trial.latency.length ? LANE.latency : 0);
  const { root, width } = canvas(figure, bottom + 20, `Timeline of trial ${trial.trial}`);
  const left = Math.min(24, Math.max(...lanes.map((name) => name.length), 8)) * 7 + 8;
  const x = linear(view.from, view.to, left, width - 18);
  const hatch = { id: "hatch", width: 5, height: 5, patternUnits: "userSpaceOnUse", patternTransform: "rotate(45)" };
  svg(svg(root, "pattern", hatch), "path", { d: "M1 0V5", stroke: "var(--muted)", opacity: 0.6 });
  for (const tick of x.ticks(width / 100, 1)) post(root, x(tick), LANE.top - 3, bottom, instant(tick));
  lanes.forEach((name, lane) => {
    const y = LANE.top + lane * LANE.pitch + 14;
    svg(root, "text", { x: left - 8, y, "text-anchor": "end", class: "name" }, name.slice(0, 24));
  });
  drawSpans(root, trial, view, x, bottom);
  drawOperations(root, operations, view, x, LANE.top + trial.lanes.length * LANE.pitch);
  if (trial.latency.length) drawLatency(root, trial, view, x, lanesEnd);
  drawViolations(root, trial, view, x, bottom);
  return x;
}

function showExcerpt(host, violation) {
  host.replaceChildren();
  if (!violation) return;
  html(host, "p", { class: "message" }, violation.message);
  const scroller = html(host, "div", { class: "scroll" });
  const table = html(scroller, "table");
  for (const { t, source, text, kind, after_gap } of violation.excerpt) {
    const row = html(table, "tr", { class: after_gap ? `${kind} gap` : kind });
    for (const cell of [`${(t / 1e6).toFixed(6)} s`, source, text]) html(row, "td", {}, cell);
  }
  const proof = [...table.querySelectorAll(".proof")].at(-1);
  scroller.scrollTop = (proof?.offsetTop ?? 0) - scroller.clientHeight * 0.7;
}

/** Dragging chooses a stretch; the wheel zooms with Ctrl and moves with Shift. */
function followPointer(figure, viewer) {
  const place = (event) => event.clientX - figure.getBoundingClientRect().left;
  figure.onpointerdown = (down) => {
    const brush = svg(figure.firstChild, "rect", { y: 0, height: "100%", class: "brush" });
    const stretch = (event) => [place(down), place(event)].sort((a, b) => a - b);
    figure.setPointerCapture(down.pointerId);
    figure.onpointermove = (move) => {
      const [from, to] = stretch(move);
      brush.setAttribute("x", from);
      brush.setAttribute("width", to - from);
    };
    figure.onpointerup = figure.onpointercancel = (up) => {
      figure.onpointermove = figure.onpointerup = figure.onpointercancel = null;
      brush.remove();
      const [from, to] = stretch(up);
      if (up.type === "pointerup" && to - from > 4) viewer.look(viewer.x.invert(from), viewer.x.invert(to));
    };
  };
  const onWheel = (event) => {
    const sideways = event.shiftKey || Math.abs(event.deltaX) > Math.abs(event.deltaY);
    if (event.ctrlKey || event.metaKey) viewer.zoom(1.004 ** event.deltaY, viewer.x.invert(place(event)));
    else if (sideways) viewer.move((event.deltaX || event.deltaY) / figure.clientWidth);
    else return;
    event.preventDefault();
  };
  figure.addEventListener("wheel", onWheel, { passive: false });
}

class Viewer {
  constructor(trials) {
    this.trials = trials;
    this.figure = document.getElementById("timeline");
    this.chips = document.getElementById("trials");
    trials.forEach((trial, index) =>
      button(this.chips, `trial ${trial.trial}: ${trial.why}`, () => this.show(index, 0), { class: trial.violations.length ? "invalid" : "" }));
    for (const [text, name, act] of [
      ["←", "Earlier", () => this.move(-0.5)],
      ["→", "Later", () => this.move(0.5)],
      ["+", "Zoom in", () => this.zoom(0.5)],
      ["−", "Zoom out", () => this.zoom(2)],
      ["Whole trial", "Whole trial", () => this.look(this.trial.from, this.trial.to)],
    ]) button(document.getElementById("zoom"), text, act, { "aria-label": name });
    followPointer(this.figure, this);
    addEventListener("resize", () => this.move(0));
    addEventListener("hashchange", () => this.followLink(location.hash));
    // Following the link that the address already names changes no hash.
    for (const link of document.querySelectorAll(".violation a")) link.onclick = () => this.followLink(link.hash);
    this.show(0, 0);
    this.followLink(location.hash);
  }

  followLink(hash) {
    const [, index, violation] = /^#moment-(\d+)-(\d+)$/.exec(hash) ?? [];
    if (!this.trials[index]) return;
    this.show(Number(index), Number(violation));
    document.getElementById("timelines").scrollIntoView();
  }

  show(index, violationIndex) {
    const trial = (this.trial = this.trials[index]);
    const violation = trial.violations[violationIndex];
    this.operations = trial.operations.filter(({ lines }) => lines.some((line) => violation?.lines.includes(line)));
    press(this.chips, index);
    showExcerpt(document.getElementById("excerpt"), violation);
    document.getElementById("window").textContent = trial.whole
      ? ""
      : `This trial is too long to draw whole: this is ${instant(trial.from)} to ${instant(trial.to)}.`;
    if (violation) {
      const proofs = violation.excerpt.filter(({ kind }) => kind === "proof").map(({ t }) => t);
      const from = Math.min(violation.t, ...proofs);
      const margin = Math.max((violation.t - from) * 0.6, this.operations.length ? 2e4 : 5e5);
      this.look(from - margin, violation.t + margin);
    } else {
      // About ten rounds fit before their labels stop being legible.
      const rounds = trial.spans.filter(([, , , kind]) => kind === "round").length;
      const half = (trial.to - trial.from) * Math.min(1, 10 / rounds) / 2;
      this.look(trial.focus - half, trial.focus + half);
    }
  }

  look(from, to) {
    const length = Math.max(SHORTEST_VIEW, Math.min(to - from, this.trial.to - this.trial.from));
    const start = Math.max(this.trial.from, Math.min(from, this.trial.to - length));
    this.view = { from: start, to: start + length };
    this.x = drawTimeline(this.figure, this.trial, this.operations, this.view);
  }

  zoom(factor, about = (this.view.from + this.view.to) / 2) {
    this.look(about - (about - this.view.from) * factor, about + (this.view.to - about) * factor);
  }

  move(views) {
    const shift = (this.view.to - this.view.from) * views;
    this.look(this.view.from + shift, this.view.to + shift);
  }
}

if (data.timelines?.length) new Viewer(data.timelines);
