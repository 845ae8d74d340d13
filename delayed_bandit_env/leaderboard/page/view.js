// The view lives in the address, and controls and data are both drawn from it, so they cannot disagree.
const yours = agents.filter((agent) => agent.yours);
const others = agents.filter((agent) => !agent.yours);
const challenger = yours[0] ?? agents[0];
const USUAL = {
  scope: scopes[0],
  task: tasks[0],
  first: challenger,
  second: [...others, ...yours].find((agent) => agent !== challenger) ?? challenger,
  drawn: agents.filter((agent) => agent.yours || others.indexOf(agent) < Math.max(3, 5 - yours.length)),
  step: "",
  unit: "score",
  // An order is "up" or "down", a dot, and a column.
  ranking: "up.score",
  grid: `up.on.${scopes[0].name}`,
};
const CHOICES = { scope: scopes, task: tasks, first: agents, second: agents };
const orders = (columns) => columns.flatMap((column) => [`up.${column}`, `down.${column}`]);
const WORDS = {
  unit: ["score", "regret"],
  ranking: orders(["rank", "agent", "score", "regret"]),
  grid: orders(["agent", ...scopes.map((scope) => `on.${scope.name}`)]),
  step: data.steps.flat().map(String),
};
let view = USUAL;

// An address may come from another board: what this one does not know falls back to the usual.
function readAddress() {
  const given = new URLSearchParams(location.hash.slice(1));
  const read = { ...USUAL };
  for (const [key, choices] of Object.entries(CHOICES)) {
    read[key] = choices.find((choice) => choice.name === given.get(key)) ?? read[key];
  }
  for (const [key, words] of Object.entries(WORDS)) if (words.includes(given.get(key))) read[key] = given.get(key);
  const drawn = agents.filter((agent) => given.getAll("draw").includes(agent.name));
  if (drawn.length || given.get("draw") === "") read.drawn = drawn;
  return read;
}

function address() {
  const parts = new URLSearchParams();
  for (const key of [...Object.keys(CHOICES), ...Object.keys(WORDS)]) {
    if (view[key] !== USUAL[key]) parts.set(key, view[key].name ?? view[key]);
  }
  if (view.drawn !== USUAL.drawn) {
    for (const agent of view.drawn) parts.append("draw", agent.name);
    if (!view.drawn.length) parts.set("draw", "");
  }
  return `#${parts}`;
}

// Back undoes a new scope, task or pair. Ticks and sorts would flood the history, so they amend its last entry.
function change(changes) {
  view = { ...view, ...changes };
  try {
    history[Object.keys(changes).some((key) => key in CHOICES) ? "pushState" : "replaceState"](null, "", address());
  } catch {
    // A frame, as in a notebook, may have no address of its own. The page still works there.
  }
  show();
}
