// Elements, scales and the tooltip. Text only ever enters the page as text nodes.

const tips = new WeakMap();

function fill(node, parent, attributes, text) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name === "tip") tips.set(node, value);
    else node.setAttribute(name, value);
  }
  if (text !== undefined) node.textContent = text;
  return parent.appendChild(node);
}

const html = (parent, tag, attributes = {}, text) =>
  fill(document.createElement(tag), parent, attributes, text);

const svg = (parent, tag, attributes = {}, text) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), parent, attributes, text);

function button(parent, text, onclick, attributes = {}) {
  return Object.assign(html(parent, "button", attributes, text), { onclick });
}

function press(chips, chosen) {
  [...chips.children].forEach((chip, index) => chip.setAttribute("aria-pressed", index === chosen));
}

/** An empty drawing as wide as `figure`. */
function canvas(figure, height, label) {
  const width = Math.max(figure.clientWidth, 300);
  const root = svg(figure, "svg", { width: "100%", height, role: "img", "aria-label": label });
  figure.replaceChildren(root);
  return { root, width };
}

function duration(micros, digits = 4) {
  const [unit, size] = micros >= 1e6 ? ["s", 1e6] : ["ms", 1e3];
  return `${Number((micros / size).toPrecision(digits))} ${unit}`;
}

function linear(low, high, from, to) {
  const scale = (value) => from + ((value - low) / (high - low)) * (to - from);
  scale.invert = (place) => low + ((place - from) / (to - from)) * (high - low);
  scale.ticks = (most, finest = 0) => {
    const rough = Math.max((high - low) / Math.max(most, 1), finest);
    const power = 10 ** Math.floor(Math.log10(rough));
    const step = [1, 2, 5, 10].map((m) => m * power).find((size) => size >= rough);
    const first = Math.ceil(low / step);
    const length = Math.floor(high / step) - first + 1;
    return Array.from({ length }, (_, index) => (first + index) * step);
  };
  return scale;
}

/** Over microseconds, with a little room beyond `values` at both ends. */
function logarithmic(values, from, to) {
  const low = Math.max(Math.min(...values), 1) / 1.3;
  const high = Math.max(...values, 1) * 1.3;
  const inner = linear(Math.log(low), Math.log(high), from, to);
  const scale = (value) => inner(Math.log(Math.max(value, low)));
  scale.ticks = (most) => {
    const within = (steps) =>
      Array.from({ length: 14 }, (_, power) => steps.map((step) => step * 10 ** power))
        .flat()
        .filter((value) => value >= low && value <= high);
    const choices = [[1, 1.5, 2, 3, 5, 7], [1, 2, 5], [1, 3]].map(within);
    return choices.find((ticks) => ticks.length <= most) ?? within([1]);
  };
  return scale;
}

function rule(root, y, left, right, label) {
  svg(root, "line", { x1: left, x2: right, y1: y, y2: y, class: "grid" });
  svg(root, "text", { x: left - 7, y: y + 4, "text-anchor": "end" }, label);
}

function post(root, x, top, bottom, label) {
  svg(root, "line", { x1: x, x2: x, y1: top, y2: bottom, class: "grid" });
  svg(root, "text", { x, y: bottom + 15, "text-anchor": "middle" }, label);
}

/** Draws now, and again whenever the window changes size. */
function keepDrawn(draw) {
  draw();
  addEventListener("resize", draw);
}

addEventListener("pointermove", ({ target, clientX, clientY }) => {
  const tip = document.getElementById("tip");
  tip.hidden = !tips.has(target);
  if (tip.hidden) return;
  tip.textContent = tips.get(target);
  const room = document.documentElement.clientWidth - tip.offsetWidth - 8;
  const fitsBelow = clientY + tip.offsetHeight + 24 < innerHeight;
  tip.style.left = `${Math.max(0, Math.min(clientX + 12, room))}px`;
  tip.style.top = `${fitsBelow ? clientY + 16 : clientY - tip.offsetHeight - 10}px`;
});
