"use strict";
const byId = (id) => document.getElementById(id);
const data = JSON.parse(byId("data").textContent);
const COLOURS = ["#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#555555"];

function sortBy(heading) {
  const body = heading.closest("table").tBodies[0];
  const sign = heading.getAttribute("aria-sort") === "ascending" ? -1 : 1;
  for (const other of heading.parentNode.cells) other.removeAttribute("aria-sort");
  heading.setAttribute("aria-sort", sign > 0 ? "ascending" : "descending");
  const compare = (a, b) =>
    a.dataset.value ? a.dataset.value - b.dataset.value || 0 : a.textContent.localeCompare(b.textContent);
  const column = heading.cellIndex;
  body.append(...[...body.rows].sort((a, b) => sign * compare(a.cells[column], b.cells[column])));
}

function showScope() {
  document.querySelectorAll(".ranking").forEach((section, index) => {
    section.hidden = index !== byId("scope").selectedIndex;
  });
}

function draw(tag, attributes, text = "") {
  const shape = document.createElementNS(byId("curves").namespaceURI, tag);
  for (const [name, value] of Object.entries(attributes)) shape.setAttribute(name, value);
  shape.textContent = text;
  byId("curves").append(shape);
}

function ticks(low, high) {
  const power = 10 ** Math.floor(Math.log10((high - low) / 5));
  const gap = power * [1, 2, 5, 10].find((factor) => (high - low) / (power * factor) <= 7);
  const first = Math.ceil(low / gap);
  return Array.from({ length: Math.floor(high / gap) - first + 1 }, (_, index) => (first + index) * gap || 0);
}

function drawCurves() {
  const shown = [];
  [...byId("legend").children].forEach((label, agent) => {
    const curve = label.control.checked && data.curves[byId("task").selectedIndex][agent];
    const colour = COLOURS[shown.length % COLOURS.length];
    label.querySelector("i").style.background = curve ? colour : "none";
    if (curve) shown.push({ ...curve, colour });
  });
  byId("curves").replaceChildren();
  if (!shown.length) return;
  const edge = (curve, sign) => curve.mean.map((mean, point) => mean + sign * curve.margin[point]);
  const low = Math.min(0, ...shown.flatMap((curve) => edge(curve, -1)));
  const high = Math.max(low + 1, ...shown.flatMap((curve) => edge(curve, 1)));
  const horizon = shown[0].steps.at(-1);
  const x = (step) => 70 + (580 * step) / horizon;
  const y = (regret) => 395 - (380 * (regret - low)) / (high - low);
  for (const tick of ticks(low, high)) {
    draw("line", { x1: x(0), x2: x(horizon), y1: y(tick), y2: y(tick), stroke: "#ddd" });
    draw("text", { x: 62, y: y(tick) + 4, "text-anchor": "end" }, tick.toLocaleString("en"));
  }
  for (const tick of ticks(0, horizon)) {
    draw("text", { x: x(tick), y: 413, "text-anchor": "middle" }, tick.toLocaleString("en"));
  }
  draw("text", { x: 360, y: 434, "text-anchor": "middle" }, "step");
  draw("text", { transform: "translate(14 205) rotate(-90)", "text-anchor": "middle" }, "pseudo-regret, 95% band");
  for (const curve of shown) {
    const line = (values) => [`${x(0)},${y(0)}`, ...values.map((value, at) => `${x(curve.steps[at])},${y(value)}`)];
    const band = [...line(edge(curve, 1)), ...line(edge(curve, -1)).reverse()];
    draw("polygon", { points: band.join(" "), fill: curve.colour, opacity: 0.2 });
    draw("polyline", { points: line(curve.mean).join(" "), fill: "none", stroke: curve.colour, "stroke-width": 2 });
  }
}

function compareAgents() {
  const first = byId("first").selectedIndex;
  const second = byId("second").selectedIndex;
  const body = byId("duel").tBodies[0];
  body.replaceChildren();
  data.scopes.forEach((scope, index) => {
    const pair = data.differences[index][`${Math.min(first, second)},${Math.max(first, second)}`];
    let cells = [scope, "-", first === second ? "the same agent" : "no score"];
    if (pair) {
      const gap = first < second ? pair[0] : -pair[0];
      const ahead = pair[2] ? data.agents[gap < 0 ? first : second] : "a tie";
      cells = [scope, `${gap.toFixed(4)} ± ${pair[1].toFixed(4)}`, ahead];
    }
    const row = body.insertRow();
    for (const text of cells) row.insertCell().textContent = text;
  });
}

for (const heading of document.querySelectorAll(".sortable th")) heading.onclick = () => sortBy(heading);
byId("scope").onchange = showScope;
byId("task").onchange = byId("legend").onchange = drawCurves;
byId("first").onchange = byId("second").onchange = compareAgents;
showScope();
drawCurves();
compareAgents();
