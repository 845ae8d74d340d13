// The head-to-head. Its digits were rounded in Python, as the command rounds them, and are only spelt out here.
const spell = (units) => String(units).padStart(5, "0").replace(/\d{4}$/, ".$&");

function duelOn(scope) {
  const [first, second] = [view.first, view.second].map((agent) => scope.rowOf.get(agent));
  if (!first.score || !second.score) return { scope, first, second, outcome: "no score" };
  const [a, b] = [agents.indexOf(view.first), agents.indexOf(view.second)];
  const [size, margin, lean] = a === b ? [0, 0, 0] : scope.gaps[Math.max(a, b)][Math.min(a, b)];
  const towards = a > b ? lean : -lean;
  const outcome = Math.abs(lean) < 2 ? "a tie" : towards < 0 ? "A" : "B";
  return { scope, first, second, outcome, gap: (towards < 0 ? "-" : "") + spell(size), margin: spell(margin) };
}

function verdictOf(duels) {
  const side = (agent) => html("strong", {}, nameOf(agent, true));
  if (view.first === view.second) return ["Choose two different agents."];
  const count = (outcome) => duels.filter((duel) => duel.scope.kind === "task" && duel.outcome === outcome).length;
  const overall = { A: "A is ahead", B: "B is ahead", "a tie": "it is a tie", "no score": "they cannot be compared" };
  const rest = [["a tie", "Ties"], ["no score", "Without both scores"]].filter(([outcome]) => count(outcome));
  const sentences = [
    `Overall, ${overall[duels[0].outcome]}.`,
    `Tasks won: ${count("A")} by A, ${count("B")} by B.`,
    ...rest.map(([outcome, words]) => `${words}: ${count(outcome)}.`),
  ];
  return ["A is ", side(view.first), ", and B is ", side(view.second), ".", html("br"), sentences.join(" ")];
}

function showDuel() {
  const duels = scopes.map(duelOn);
  const score = (row) => html("td", { class: "figure roomy" }, row.score ? row.score.text.split(" ")[0] : row.status);
  const rowOf = ({ scope, first, second, outcome, gap, margin }) =>
    html(
      "tr",
      { class: scope.kind },
      html("th", { scope: "row" }, scope.name),
      score(first),
      score(second),
      html("td", { class: "figure gap" }, gap ? figure(`${gap} ± ${margin}`) : "-"),
      html("td", { class: "ahead" }, html("span", { class: outcome.length === 1 ? `side ${outcome}` : "quiet" }, outcome)),
    );
  const titles = {
    On: "",
    "A's score": "figure roomy",
    "B's score": "figure roomy",
    "A less B": "figure",
    Ahead: "ahead",
  };
  const head = html("tr", {}, Object.entries(titles).map(([text, kind]) => html("th", { scope: "col", class: kind }, text)));
  // Each family is followed by its tasks.
  const families = scopes.filter((scope) => scope.kind === "family").map((scope) => scope.name);
  const place = ({ scope }) => families.indexOf(scope.kind === "family" ? scope.name : scope.family);
  const rows = [...duels].sort((a, b) => place(a) - place(b)).map(rowOf);
  byId("duel").replaceChildren(html("thead", {}, head), html("tbody", {}, rows));
  byId("verdict").replaceChildren(...verdictOf(duels));
}

function saveDuel() {
  const rows = scopes.map(duelOn).map(({ scope, outcome, gap, margin }) => {
    const ahead = { A: view.first.name, B: view.second.name }[outcome] ?? outcome;
    return [scope.name, view.first.name, view.second.name, gap && Number(gap), margin && Number(margin), ahead];
  });
  saveCsv(["head-to-head"], [["scope", "a", "b", "a_less_b", "margin_95", "ahead"], ...rows]);
}
