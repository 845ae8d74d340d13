// Wires the controls to the view.
const PAPER_WIDTH = 680;

function show() {
  const focused = document.activeElement?.dataset.key;
  for (const [key, choices] of Object.entries(CHOICES)) byId(key).value = choices.indexOf(view[key]);
  byId("unit").selectedIndex = WORDS.unit.indexOf(view.unit);
  showRanking();
  showGrid();
  showGridOnPaper();
  showCurves();
  showDuel();
  // Headings and boxes were made anew, and a keyboard must not lose its place.
  [...document.querySelectorAll("[data-key]")].find((own) => own.dataset.key === focused)?.focus({ preventScroll: true });
}

function showAddress() {
  view = readAddress();
  show();
}

function summaryOf(agent) {
  const row = scopes[0].rowOf.get(agent);
  const rivals = scopes[0].rows.filter((own) => own.score && own.agent.group === agent.group).length;
  const rank = row.rank ? `, and ranks ${row.rank} of ${rivals} among the ${agent.group} agents` : "";
  const score = row.score?.text.replaceAll(" ", "\u00a0");
  const text = score ? ` scores ${score}${rank}.` : ` has no overall score (${row.status}).`;
  return html("li", {}, nameOf(agent), text);
}

for (const [key, choices] of Object.entries(CHOICES)) {
  const groups = new Map();
  choices.forEach((choice, at) => {
    const option = new Option(choices === agents ? plainNameOf(choice) : choice.name, at);
    if (!choice.family) return byId(key).append(option);
    if (!groups.has(choice.family)) {
      groups.set(choice.family, byId(key).appendChild(html("optgroup", { label: `${choice.family} tasks` })));
    }
    groups.get(choice.family).append(option);
  });
  byId(key).onchange = () => change({ [key]: choices[byId(key).value], ...(key === "task" && { step: "" }) });
}
byId("yours").append(...yours.slice(0, 5).map(summaryOf));
byId("unit").onchange = () => change({ unit: WORDS.unit[byId("unit").selectedIndex] });

byId("step").oninput = () => showValues(taskSteps()[byId("step").value]);
byId("step").onchange = () => change({ step: String(taskSteps()[byId("step").value]) });
byId("chart").onpointermove = (event) => showValues(stepUnder(event));
byId("chart").onpointerleave = () => showValues(chosenStep());

const CLICKS = {
  chart: (event) => change({ step: String(stepUnder(event)) }),
  swap: () => change({ first: view.second, second: view.first }),
  print: () => print(),
  "tick-usual": () => change({ drawn: USUAL.drawn }),
  "tick-all": () => change({ drawn: agents }),
  "tick-none": () => change({ drawn: [] }),
  "save-ranking": saveRanking,
  "save-grid": saveGrid,
  "save-curves": saveCurves,
  "save-duel": saveDuel,
  "save-svg": () => download(svgBlob(pictureToSave()), ["curves", view.task.name], "svg"),
  "save-png": () => savePng(["curves", view.task.name], pictureToSave()),
};
for (const [id, action] of Object.entries(CLICKS)) byId(id).onclick = action;

// Following a link to a section would replace the view in the address, so it only scrolls.
for (const link of document.querySelectorAll("a[href^='#']")) {
  link.onclick = (event) => {
    event.preventDefault();
    const section = byId(link.getAttribute("href").slice(1));
    const task = tasks[link.parentNode.dataset.task];
    if (task) change(section.id === "ranking" ? { scope: task } : { task, step: "" });
    section.tabIndex = -1;
    section.focus({ preventScroll: true });
    section.scrollIntoView();
  };
}

addEventListener("popstate", showAddress);
// A browser may put old choices back into the controls after this script has run.
addEventListener("pageshow", show);
addEventListener("resize", () => matchMedia("print").matches || showChart());
addEventListener("beforeprint", () => showChart(PAPER_WIDTH));
addEventListener("afterprint", () => showChart());
showAddress();
