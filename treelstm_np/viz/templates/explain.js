// The page is complete without this. It adds pointing, finding a word, and the choice of layer.
"use strict";
const nodes = JSON.parse(document.getElementById("nodes").textContent);
const inspector = document.getElementById("inspector");
const all = (selector) => document.querySelectorAll(selector);
const keyAt = (event) => event.target.closest?.("[data-key]")?.dataset.key;
const edges = new Map([...all(".edge")].map((edge) => [edge.dataset.edge, edge]));
let layer = -1; // the top one

function describe(node) {
  const quoted = (key) => `“${nodes[key].name.slice(0, 80)}”`;
  const influence = node.influence.toFixed(4).replace("-", "−");
  const parts = [`${quoted(node.key)} has influence ${node.influence > 0 ? "+" : ""}${influence}`];
  if (node.parent) {
    parts.push(`Its forget gate to ${quoted(node.parent)} is ${node.gates.at(layer).toFixed(2)}`);
  }
  if (node.counterpart) {
    parts.push(`It ${node.link} ${quoted(node.counterpart)}${node.notes && ` (${node.notes})`}`);
  }
  return parts.join(". ") + ".";
}

function point(key) {
  for (const mark of ["here", "partner", "onward"]) {
    all(`.${mark}`).forEach((element) => element.classList.remove(mark));
  }
  inspector.hidden = !key;
  if (!key) return;
  inspector.textContent = describe(nodes[key]);
  all(`[data-key="${key}"], [data-link~="${key}"]`).forEach((e) => e.classList.add("here"));
  all(`[data-key="${nodes[key].counterpart}"]`).forEach((e) => e.classList.add("partner"));
  for (let k = key; edges.has(k); k = nodes[k].parent) edges.get(k).classList.add("onward");
}

document.addEventListener("pointermove", (event) => point(keyAt(event)));
document.addEventListener("focusin", (event) => point(keyAt(event)));

// A word in the text leads to its node, and a node back to its word.
function find(event) {
  const key = keyAt(event);
  if (!key) return;
  const place = event.target.closest("svg") ? ".passage" : "svg";
  all(`${place} [data-key="${key}"]`)[0]?.scrollIntoView({ block: "center", inline: "center" });
  point(key);
}
document.addEventListener("click", find);
document.addEventListener("keydown", (event) => event.key === "Enter" && find(event));

document.addEventListener("change", (event) => {
  layer = Number(event.target.value);
  for (const [key, edge] of edges) edge.style.setProperty("--gate", nodes[key].gates[layer]);
  for (const node of all(".node")) {
    const gate = nodes[node.dataset.key].gates[layer];
    if (gate !== undefined) node.querySelector(".gate").textContent = gate.toFixed(2);
  }
});
