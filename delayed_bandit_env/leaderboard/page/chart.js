// Draws curves. Styles are attributes, so that a saved picture needs no style sheet.
const COLOURS = ["#0072b2", "#d55e00", "#009e73", "#b8508f", "#b98300", "#5b47b8", "#2aa5c9", "#7a5230"];
const DASHES = ["", "8 4", "2 3", "10 3 2 3", "5 2"];
const MARKERS = [
  "M-4 0a4 4 0 1 0 8 0a4 4 0 1 0-8 0",
  "M-3.5-3.5h7v7h-7z",
  "M0-5l4.5 8h-9z",
  "M0-5l5 5-5 5-5-5z",
  "M0 5l4.5-8h-9z",
  "M-1.5-5h3v3.5h3.5v3h-3.5v3.5h-3v-3.5h-3.5v-3h3.5z",
  "M-4.5-4l9 8v-8l-9 8z",
];
const FONT = { "font-family": "system-ui, sans-serif", "font-size": 12, fill: "#39434d" };

// An agent keeps its look whatever else is drawn. The lists' lengths share no factor, so 280 looks differ, and any
// 35 in a row differ without their colours.
[...yours, ...others].forEach((agent, at) => {
  const colour = agent.yours && at === 0 ? "#111111" : COLOURS[(at + (yours.length ? 7 : 0)) % COLOURS.length];
  agent.look = { colour, dash: DASHES[at % DASHES.length], marker: MARKERS[at % MARKERS.length] };
});

function stroke(agent, points) {
  const { colour, dash } = agent.look;
  const width = agent.yours ? 3 : 1.8;
  return svg("polyline", { points, fill: "none", stroke: colour, "stroke-width": width, "stroke-dasharray": dash });
}
const marker = ({ look }, x, y) => svg("path", { d: look.marker, fill: look.colour, transform: `translate(${x} ${y})` });
const sample = (agent) => [stroke(agent, "0,6 44,6"), marker(agent, 22, 6)];
const swatch = (agent) => svg("svg", { class: "swatch", viewBox: "0 0 44 12", "aria-hidden": "true" }, sample(agent));
const label = (x, y, text, more = {}) => svg("text", { x, y, ...more }, printable(text));

function ticks(low, high, most) {
  const power = 10 ** Math.floor(Math.log10((high - low) / most));
  const gap = power * [1, 2, 5, 10].find((factor) => (high - low) / (power * factor) <= most);
  const first = Math.ceil(low / gap);
  return Array.from({ length: Math.floor(high / gap) - first + 1 }, (_, index) => (first + index) * gap || 0);
}

// Drawn at the size at which it is shown, so text keeps its size on a phone.
function chartOf(curves, horizon, width, height) {
  const edge = (curve, sign) => curve.mean.map((mean, point) => mean + sign * curve.margin[point]);
  const low = Math.min(0, ...curves.map((curve) => Math.min(...edge(curve, -1))));
  const high = Math.max(low + 1, ...curves.map((curve) => Math.max(...edge(curve, 1))));
  const levels = ticks(low, high, 7);
  const left = 14 + 7.5 * Math.max(...levels.map((level) => level.toLocaleString("en").length));
  const [right, top, bottom] = [width - 24, 30, height - 42];
  const x = (step) => +(left + ((right - left) * step) / horizon).toFixed(1);
  const y = (regret) => +(bottom - ((bottom - top) * (regret - low)) / (high - low)).toFixed(1);
  const line = (curve, values) => [`${x(0)},${y(0)}`, ...values.map((value, at) => `${x(curve.steps[at])},${y(value)}`)];
  const middle = { "text-anchor": "middle" };
  const picture = svg(
    "svg",
    { viewBox: `0 0 ${width} ${height}`, ...FONT },
    label(0, 14, capital(data.measure), { "font-weight": 600 }),
    label((left + right) / 2, height - 4, "Step", { ...middle, "font-weight": 600 }),
    levels.flatMap((level) => [
      svg("path", { d: `M${left} ${y(level)}H${right}`, stroke: level ? "#e3e7eb" : "#8a949e" }),
      label(left - 7, y(level) + 4, level.toLocaleString("en"), { "text-anchor": "end" }),
    ]),
    ticks(0, horizon, width < 500 ? 4 : 8)
      .filter(Number.isInteger)
      .map((step) => label(x(step), bottom + 18, number(step), middle)),
    curves.map((curve) => {
      const points = [...line(curve, edge(curve, 1)), ...line(curve, edge(curve, -1)).reverse()].join(" ");
      return svg("polygon", { points, fill: curve.agent.look.colour, opacity: 0.09 });
    }),
    curves.map(({ agent, ...curve }) => {
      // Staggered, so that the markers of close curves do not hide each other.
      const marked = (at) => (at + 3 * agents.indexOf(agent)) % 8 === 0;
      const markers = curve.steps.map((step, at) => marked(at) && marker(agent, x(step), y(curve.mean[at])));
      const title = svg("title", {}, printable(agent.name));
      return svg("g", { class: "curve" }, title, stroke(agent, line(curve, curve.mean).join(" ")), markers);
    }),
    !curves.length && label((left + right) / 2, height / 2, "No ticked agent has a curve.", middle),
  );
  return { picture, x, y, top, bottom, width };
}
