// The section around the chart: its legend, the values at a step, and what is saved.
let chart;

const taskSteps = () => data.steps[view.task.rows.find((row) => row.curve)?.curve.steps] ?? [view.task.horizon];
const nearest = (steps, step) =>
  steps.reduce((best, own, at) => (Math.abs(own - step) < Math.abs(steps[best] - step) ? at : best), 0);
const chosenStep = () => taskSteps()[nearest(taskSteps(), Number(view.step || view.task.horizon))];
const drawnRows = () => view.drawn.map((agent) => view.task.rowOf.get(agent));
const drawnCurves = () =>
  drawnRows()
    .filter((row) => row.curve)
    .map(({ agent, curve }) => ({ ...curve, agent, steps: data.steps[curve.steps] }));

// Highest first, as the lines lie in the chart.
function valuesAt(step) {
  const values = drawnCurves().map(({ agent, steps, mean, margin, end }) => {
    const at = nearest(steps, step);
    const text = (steps[at] === view.task.horizon && end) || `${number(mean[at], 1)} ± ${number(margin[at], 1)}`;
    return { agent, step: steps[at], mean: mean[at], text };
  });
  return values.sort((a, b) => b.mean - a.mean);
}

function showValues(step) {
  const values = valuesAt(step);
  const rows = values.map(({ agent, text }) => {
    const name = html("th", { scope: "row" }, nameOf(agent, true));
    return html("tr", {}, html("td", {}, swatch(agent)), name, html("td", { class: "figure" }, figure(text)));
  });
  for (const { agent, status, reason } of drawnRows().filter((row) => !row.curve)) {
    const why = html("div", { class: "failed" }, `No curve, ${status}: ${reason}`);
    rows.push(html("tr", {}, html("td"), html("th", { scope: "row", colspan: 2 }, nameOf(agent, true), why)));
  }
  byId("values").replaceChildren(html("tbody", {}, rows));
  byId("step-shown").textContent = number(step);
  byId("step").max = taskSteps().length - 1;
  byId("step").value = taskSteps().indexOf(step);
  byId("step").setAttribute("aria-valuetext", `step ${step}`);
  const { picture, x, y, top, bottom } = chart;
  const dot = ({ agent, step, mean }) =>
    svg("circle", { cx: x(step), cy: y(mean), r: 3.5, fill: "#fff", stroke: agent.look.colour, "stroke-width": 2 });
  picture.querySelector(".cursor")?.remove();
  const rule = svg("path", { d: `M${x(step)} ${top}V${bottom}`, stroke: "#8a949e" });
  picture.append(svg("g", { class: "cursor", "pointer-events": "none" }, rule, values.map(dot)));
}

function stepUnder(event) {
  const box = chart.picture.getBoundingClientRect();
  return taskSteps()[nearest(taskSteps().map(chart.x), ((event.clientX - box.left) * chart.width) / box.width)];
}

function showChart(width = Math.max(260, byId("chart").clientWidth)) {
  chart = chartOf(drawnCurves(), view.task.horizon, width, Math.round(Math.max(290, 0.58 * width)));
  fill(chart.picture, { role: "img", "aria-label": `Mean ${data.measure} by step on ${view.task.name}` }, []);
  byId("chart").replaceChildren(chart.picture);
  showValues(chosenStep());
}

function showCurves() {
  const entries = agents.map((agent, at) => {
    const box = html("input", { type: "checkbox", autocomplete: "off", "data-key": `draw.${at}` });
    box.checked = view.drawn.includes(agent);
    box.onchange = () =>
      change({ drawn: agents.filter((own) => (own === agent ? box.checked : view.drawn.includes(own))) });
    const row = view.task.rowOf.get(agent);
    const name = html("span", {}, nameOf(agent, true), !row.curve && tag(row.status, "failed"));
    return html("label", {}, box, swatch(agent), name);
  });
  byId("legend").replaceChildren(...entries);
  byId("task-name").textContent = `: ${view.task.name}`;
  byId("task-about").textContent = view.task.about;
  showChart();
}

// The chart with a title and a legend, to stand alone.
function pictureToSave() {
  const [width, height, rim] = [860, 440, 20];
  const cut = (text, most) => ([...text].length > most ? `${[...text].slice(0, most - 1).join("")}…` : text);
  const failed = drawnRows().filter((row) => !row.curve);
  const lines = [...valuesAt(chosenStep()), ...failed.map(({ agent, status }) => ({ agent, text: status }))];
  const end = { "text-anchor": "end" };
  const legend = lines.map(({ agent, text }, at) => {
    const place = { transform: `translate(${rim} ${height + 90 + 20 * at})` };
    const name = label(54, 10, cut(plainNameOf(agent), 90));
    return svg("g", place, view.task.rowOf.get(agent).curve && sample(agent), name, label(width - 2 * rim, 10, text, end));
  });
  const note = lines.some(({ agent }) => agent.unchecked) && "† Not checked against its paper.";
  const total = height + 100 + 20 * lines.length + (note ? 24 : 0);
  const { picture } = chartOf(drawnCurves(), view.task.horizon, width - 2 * rim, height);
  return svg(
    "svg",
    { width, height: total, viewBox: `0 0 ${width} ${total}`, ...FONT },
    svg("rect", { width, height: total, fill: "#fff" }),
    label(rim, 30, cut(`${view.task.name} · ${data.title}`, 88), { "font-size": 15, "font-weight": 600 }),
    svg("g", { transform: `translate(${rim} 44)` }, [...picture.children]),
    label(width - rim, height + 78, `At step ${number(chosenStep())}, with the 95% interval`, end),
    legend,
    note && label(rim, total - 14, note),
  );
}

function saveCurves() {
  const rows = drawnCurves().flatMap(({ agent, steps, mean, margin }) =>
    steps.map((step, at) => [view.task.name, agent.name, step, mean[at], margin[at]]),
  );
  saveCsv(["curves", view.task.name], [["task", "agent", "step", MEASURE, "margin_95"], ...rows]);
}
