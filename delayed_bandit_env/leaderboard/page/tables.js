// The ranking, and the grid of agents by tasks.
const COLUMNS_ON_PAPER = 12;
const MEASURE = data.measure.replace(/\W/g, "_");

function orderOf(table) {
  const [, direction, column] = view[table].match(/^(up|down)\.(.*)$/s);
  return { sign: direction === "up" ? 1 : -1, column };
}

function heading(table, column, text, attributes = {}) {
  const order = orderOf(table);
  const sorted = order.column === column && (order.sign > 0 ? "ascending" : "descending");
  const button = html("button", { type: "button", "data-key": `${table}.${column}` }, text);
  button.onclick = () => change({ [table]: `${sorted === "ascending" ? "down" : "up"}.${column}` });
  return html("th", { scope: "col", "aria-sort": sorted, ...attributes }, button);
}

// In any order, informed agents stay apart. By a score, those without one come last.
function sortedGroups(table, scope) {
  const { sign, column } = orderOf(table);
  const groups = ["online", "informed"].map((group) => {
    const rows = scope.rows.filter((row) => row.agent.group === group);
    if (column === "agent") return rows.sort((a, b) => sign * a.agent.name.localeCompare(b.agent.name, "en"));
    const scored = rows.filter((row) => row.score);
    return [...(sign > 0 ? scored : scored.reverse()), ...rows.filter((row) => !row.score)];
  });
  return groups.filter((rows) => rows.length);
}

function tableOf(headings, groups, width, cellsOf) {
  const bodies = groups.map((rows) => {
    const { group } = rows[0].agent;
    const title = html("th", { colspan: width, scope: "rowgroup" }, html("span", {}, `${capital(group)} agents`));
    return html(
      "tbody",
      {},
      (groups.length > 1 || group !== "online") && html("tr", { class: "group" }, title),
      rows.map((row) => html("tr", { class: row.agent.yours && "mine" }, cellsOf(row))),
    );
  });
  return html("table", {}, html("thead", {}, headings.map((cells) => html("tr", {}, cells))), bodies);
}

function bar({ mean, margin }, low, high) {
  const span = (from, to) => `left:${(100 * (from - low)) / (high - low)}%;width:${(100 * (to - from)) / (high - low)}%`;
  const whisker = html("b", { style: span(mean - margin, mean + margin) });
  return html("div", {}, html("i", { style: span(Math.min(0, mean), Math.max(0, mean)) }), whisker);
}

function showRanking() {
  const { scope } = view;
  const scores = scope.rows.filter((row) => row.score).map((row) => row.score);
  const low = Math.min(0, ...scores.map((score) => score.mean - score.margin));
  const high = Math.max(1, ...scores.map((score) => score.mean + score.margin));
  const isTask = scope.kind === "task";
  const headings = [
    !data.preview && heading("ranking", "rank", "Rank", { class: "rank" }),
    heading("ranking", "agent", "Agent"),
    heading("ranking", "score", "Score", { class: "figure" }),
    isTask && heading("ranking", "regret", capital(data.measure), { class: "figure" }),
    html("td", { class: "bar" }),
  ].filter(Boolean);
  const cellsOf = (row) => [
    !data.preview && html("td", { class: "rank" }, row.rank),
    html("th", { scope: "row" }, nameOf(row.agent), !row.score && html("div", { class: "failed" }, row.reason)),
    ...(row.score
      ? [
          html("td", { class: "figure" }, figure(row.score.text)),
          isTask && html("td", { class: "figure" }, figure(row.regret.text)),
          html("td", { class: "bar" }, bar(row.score, low, high)),
        ]
      : [html("td", { class: "failed figure" }, row.status), html("td", { class: "bar", colspan: 1 + isTask })]),
  ];
  byId("ranking-table").replaceChildren(tableOf([headings], sortedGroups("ranking", scope), headings.length, cellsOf));
  byId("scope-name").textContent = `: ${scope.name}`;
  byId("scope-about").textContent = scope.about;
}

function saveRanking() {
  const { scope } = view;
  const isTask = scope.kind === "task";
  const names = ["scope", "group", "agent", "status", "best_rank", "worst_rank", "score", "margin_95"];
  const cellsOf = ({ agent, status, rank, score, regret, reason }) => {
    // Two numbers, since a spreadsheet reads "4-6" as a date.
    const ranks = rank ? rank.split("-").map(Number) : [];
    const figures = [score?.mean, score?.margin, ...(isTask ? [regret?.mean, regret?.margin] : [])];
    return [scope.name, agent.group, agent.name, status, ranks[0], ranks.at(-1), ...figures, reason];
  };
  const header = [...names, ...(isTask ? [MEASURE, `${MEASURE}_margin_95`] : []), "reason"];
  saveCsv(["ranking", scope.name], [header, ...sortedGroups("ranking", scope).flat().map(cellsOf)]);
}

// Regrets of different tasks do not add up, so only a task has one.
const gridColumns = () => (view.unit === "regret" ? tasks : scopes);
const gridGroups = () =>
  sortedGroups("grid", scopes.find((scope) => `on.${scope.name}` === orderOf("grid").column) ?? scopes[0]);

function gridCell(scope, agent, edge) {
  const row = scope.rowOf.get(agent);
  if (!row.score) return html("td", { class: `failed ${edge}`, title: row.reason }, row.status);
  const depth = 1 - Math.sqrt(Math.min(1, Math.max(0, row.score.mean)));
  const style = `background:rgb(66 160 222 / ${depth.toFixed(2)})`;
  const title = `${agent.name} on ${scope.name}: ${row[view.unit].text}`;
  return html("td", { class: `${scope.kind} ${edge}`, style, title }, row[view.unit].short);
}

function gridOf(columns) {
  const starts = columns.filter((scope, at) => at === 0 || scope.family !== columns[at - 1].family);
  const edge = (scope) => (starts.includes(scope) ? "edge" : "");
  const bands = starts.map((scope, at) => {
    const end = at + 1 < starts.length ? columns.indexOf(starts[at + 1]) : columns.length;
    return html("th", { colspan: end - columns.indexOf(scope), class: "band edge" }, scope.family);
  });
  const headings = columns.map((scope) =>
    heading("grid", `on.${scope.name}`, scope.name, { class: `upright ${edge(scope)}`, title: scope.about }),
  );
  const cellsOf = ({ agent }) => [
    html("th", { scope: "row", class: "pinned" }, nameOf(agent)),
    ...columns.map((scope) => gridCell(scope, agent, edge(scope))),
  ];
  const rows = [[heading("grid", "agent", "Agent", { class: "pinned" }), ...headings]];
  if (scopes.some((scope) => scope.kind === "family")) rows.unshift([html("td", { class: "pinned" }), ...bands]);
  return tableOf(rows, gridGroups(), columns.length + 1, cellsOf);
}

function showGrid() {
  const { scrollLeft } = byId("grid");
  byId("grid").replaceChildren(gridOf(gridColumns()));
  byId("grid").scrollLeft = scrollLeft;
  byId("grid-about").textContent = `Each cell is ${view.unit === "regret" ? `a mean ${data.measure}` : "a score"}.`;
}

// Paper does not scroll, so there the columns are dealt over several tables.
function showGridOnPaper() {
  const columns = gridColumns();
  const count = Math.ceil(columns.length / COLUMNS_ON_PAPER);
  const size = Math.ceil(columns.length / count);
  const parts = Array.from({ length: count }, (_, part) => columns.slice(part * size, (part + 1) * size));
  byId("grid-pages").replaceChildren(...parts.map(gridOf));
}

function saveGrid() {
  const cell = (row) => row[view.unit]?.mean ?? row.status;
  const cellsOf = ({ agent }) => [agent.name, agent.group, ...gridColumns().map((on) => cell(on.rowOf.get(agent)))];
  const header = ["agent", "group", ...gridColumns().map((scope) => scope.name)];
  saveCsv([view.unit === "regret" ? data.measure : "scores"], [header, ...gridGroups().flat().map(cellsOf)]);
}
