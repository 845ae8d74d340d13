// The data, and the pieces that all sections are built from. Text only ever enters as text nodes.
const byId = (id) => document.getElementById(id);
const data = JSON.parse(byId("data").textContent);
const { agents, scopes } = data;
const tasks = scopes.filter((scope) => scope.kind === "task");
for (const scope of scopes) {
  for (const row of scope.rows) row.agent = agents[row.agent];
  scope.rowOf = new Map(scope.rows.map((row) => [row.agent, row]));
}

function fill(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) if (value) node.setAttribute(name, value);
  node.append(...children.flat().filter(Boolean));
  return node;
}
const html = (tag, attributes = {}, ...children) => fill(document.createElement(tag), attributes, children);
const svg = (tag, attributes = {}, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

const number = (value, decimals = 0) =>
  value.toLocaleString("en", { minimumFractionDigits: decimals, maximumFractionDigits: decimals });
const capital = (text) => text[0].toUpperCase() + text.slice(1);
const tag = (text, kind = "") => [" ", html("span", { class: `tag ${kind}` }, text)];

function nameOf(agent, withGroup = false) {
  // A long name breaks after a bracket, and not within a number.
  const parts = agent.name.split(/(?<=\()/).flatMap((part, at) => [at > 0 && html("wbr"), part]);
  return [
    html("span", { class: "name" }, parts),
    agent.unchecked && html("span", { title: "not checked against its paper" }, "\u00a0†"),
    agent.tuned && tag("tuned"),
    agent.yours && tag("yours", "yours"),
    withGroup && agent.group === "informed" && tag("informed"),
  ].flat();
}

function plainNameOf(agent) {
  const marks = [agent.tuned && "tuned", agent.yours && "yours", agent.group === "informed" && "informed"];
  return [agent.name + (agent.unchecked ? " †" : ""), ...marks.filter(Boolean)].join(" · ");
}

// "0.212 ± 0.012", with the margin in a quieter ink.
function figure(text) {
  const [mean, margin] = text.split(" ± ");
  return [mean, margin && html("span", { class: "margin" }, ` ± ${margin}`)];
}
