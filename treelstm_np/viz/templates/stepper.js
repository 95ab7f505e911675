"use strict";
// This only draws: every number was worked out by the reference cell.
const $ = (id) => document.getElementById(id);
const { steps, nodes, flows, lines, perChild, code } = JSON.parse($("run").textContent);
const turn = steps.findIndex((step) => step.phase === "loss");
const COLUMN = 158, ROW = 116, TOP = 84;
const COLOURS = { h: "h", h_k: "h", c: "c", c_k: "c", dh: "dh", dh_k: "dh", dc: "dc", dc_k: "dc" };
let at = 0;

function fill(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.append(...children); // strings stay text
  return element;
}
const html = (tag, attributes, ...children) => fill(document.createElement(tag), attributes, children);
const svg = (tag, attributes, ...children) =>
  fill(document.createElementNS($("tree").namespaceURI, tag), attributes, children);

function format(value, digits = 3) {
  const tiny = value !== 0 && Math.abs(value) < 1e-3;
  const text = tiny ? value.toExponential(digits - 1) : String(Number(value.toPrecision(digits)));
  return text.replaceAll("-", "−");
}

// The tree

const place = (j) => [(nodes[j].x + 0.5) * COLUMN, TOP + nodes[j].y * ROW];
const width = (Math.max(...nodes.map((node) => node.x)) + 1) * COLUMN;
const height = Math.max(...nodes.map((node) => node.y)) * ROW + TOP + 24;

// For each node, the step at which its h, c, dh and dc become known.
const known = nodes.map(() => ({}));
steps.forEach(({ node, name }, n) => {
  if (name === "h" || name === "c") known[node][name] = n;
  if (name === "dh") known[node].dh = known[node].dc = n;
  if (name === "dh_k" || name === "dc_k") {
    nodes.forEach(({ parent }, k) => {
      if (parent === node) known[k][name.slice(0, 2)] = n;
    });
  }
});

// The two wires from node j up to its parent, and the numbers on them.
function edge(j, step) {
  const [x, y] = place(j), parent = nodes[j].parent;
  const [toX, toY] = parent < 0 ? [x, y - 78] : place(parent);
  const wires = [], labels = [];
  ["h", "c"].forEach((state, n) => {
    const name = [`d${state}`, state].find((candidate) => known[j][candidate] <= at);
    const side = n ? 5 : -5, bend = y - 62;
    const curve = `C${x + side} ${bend - 26} ${toX + side} ${toY + 42} ${toX + side} ${toY + 14}`;
    const wire = svg("path", { class: "wire", d: `M${x + side} ${y}V${bend}${parent < 0 ? "" : curve}` });
    wires.push(wire);
    if (!name) return;
    const vector = flows[name][j];
    wire.classList.add(name);
    wire.classList.toggle("moving", known[j][name] === at || (j === step.node && name in step.values));
    wire.style.strokeWidth = 1 + 4 * Math.min(1, Math.sqrt(Math.hypot(...vector)));
    const text = `${name} ${vector.map((value) => format(value)).join(" ")}`;
    labels.push(
      svg("rect", { class: "plate", x: x - 12, y: y - 54 + 15 * n, width: 24, height: 16 }),
      svg("text", { class: `flow ${name}`, "data-node": j, x, y: y - 46 + 15 * n }, text),
    );
  });
  if (parent < 0) labels.push(svg("text", { x, y: y - 73 }, "loss"));
  return { wires, labels };
}

function badge(j, step) {
  const [x, y] = place(j), half = 12 + 4.5 * nodes[j].word.length;
  const group = svg(
    "g", { class: j === step.node ? "node current" : "node", "data-node": j },
    svg("rect", { x: x - half, y: y - 15, width: 2 * half, height: 30, rx: 15 }),
    svg("text", { x, y }, nodes[j].word),
  );
  const phase = at < turn ? "forward" : "backward";
  group.onclick = () => go(steps.findIndex((other) => other.node === j && other.phase === phase));
  return group;
}

function drawTree(step) {
  const edges = nodes.map((_, j) => edge(j, step)), box = $("picture");
  $("tree").replaceChildren(
    ...edges.flatMap((parts) => parts.wires),
    ...edges.flatMap((parts) => parts.labels),
    ...nodes.map((_, j) => badge(j, step)),
  );
  // A tree too large to fit stays legible, and scrolls to the node at work.
  const fit = Math.min((box.offsetWidth - 12) / width, (box.offsetHeight - 12) / height);
  const scale = fit < 0.68 ? 0.85 : Math.min(fit, 1.15);
  fill($("tree"), { viewBox: `0 0 ${width} ${height}`, width: width * scale, height: height * scale }, []);
  if (step.node === null) return;
  const [x, y] = place(step.node);
  box.scrollTo(x * scale - box.clientWidth / 2, (y + 20) * scale - box.clientHeight / 2);
}

// The equation

function symbol(name) {
  const [base, below] = name.split("_");
  return html("var", { class: COLOURS[name] ?? "" }, base, below ? html("sub", {}, below) : "");
}

function array(name, step) {
  const row = (tag, cells) => html("tr", {}, ...cells.map((cell) => html(tag, {}, cell)));
  const rows = step.values[name].map((values) => row("td", values.map((value) => format(value))));
  if (perChild.includes(name)) {
    const words = nodes.filter((node) => node.parent === step.node).map((node) => node.word);
    rows.unshift(row("th", words.length ? words : ["no children"]));
    if (!words.length) rows.length = 1;
  }
  const kind = `array ${COLOURS[name] ?? ""} ${name === step.name ? "result" : ""}`;
  return html("div", { class: kind, "data-name": name }, symbol(name), html("table", {}, ...rows));
}

function drawEquation(step) {
  const [formula, why] = lines[step.name];
  // Splitting on braces leaves the variables at the odd positions.
  const parts = (text, variable, sign) =>
    text.split(/[{}]/).flatMap((part, n) => (n % 2 ? [variable(part)] : part ? [sign(part)] : []));
  const whole = `{${step.name}} = ${formula}`;
  const word = nodes[step.node]?.word;
  $("title").textContent = {
    forward: `Forward at “${word}”`,
    loss: "The loss",
    backward: `Backward at “${word}”`,
    check: "The check",
  }[step.phase];
  $("why").textContent = why;
  $("equation").replaceChildren(...parts(whole, symbol, String));
  const raise = (text) => text.split(/(ᵀ)/).map((part) => (part === "ᵀ" ? html("sup", {}, "T") : part));
  const sign = (text) => html("span", { class: "sign" }, ...raise(text.trim()));
  const term = (text) => html("div", { class: "term" }, ...parts(text, (name) => array(name, step), sign));
  $("numbers").replaceChildren(...whole.split(/(?<=[=,])|(?= [+⊙] )/).map(term));
}

function drawCode(step) {
  const listing = code[step.function].map((line, n) => {
    const [text, comment = ""] = line.split(/(?=  # )/);
    return html(n === step.line ? "mark" : "span", {}, text, html("i", {}, comment));
  });
  $("code").replaceChildren(...listing);
  const mark = listing[step.line];
  $("code").scrollTop = mark.offsetTop + (mark.offsetHeight - $("code").clientHeight) / 2;
}

// Moving about

function go(n) {
  at = Math.max(0, Math.min(steps.length - 1, n));
  [drawTree, drawEquation, drawCode].forEach((draw) => draw(steps[at]));
  $("slider").value = at;
  $("count").textContent = `${at + 1} / ${steps.length}`;
  for (const id of ["previous", "previous-node"]) $(id).setAttribute("aria-disabled", at === 0);
  for (const id of ["next", "next-node"]) $(id).setAttribute("aria-disabled", at === steps.length - 1);
}

const starts = [...steps.keys()].filter(
  (n) => n === 0 || steps[n].node !== steps[n - 1].node || steps[n].phase !== steps[n - 1].phase,
);
const moves = {
  previous: () => at - 1,
  next: () => at + 1,
  "previous-node": () => starts.findLast((n) => n < at) ?? at,
  "next-node": () => starts.find((n) => n > at) ?? at,
  turn: () => turn,
};
for (const [id, move] of Object.entries(moves)) $(id).onclick = () => go(move());
$("slider").max = steps.length - 1;
$("slider").oninput = () => go(Number($("slider").value));
document.onkeydown = (event) => {
  const far = event.shiftKey ? "-node" : "";
  const move = {
    arrowleft: moves[`previous${far}`],
    arrowright: moves[`next${far}`],
    b: moves.turn,
    home: () => 0,
    end: () => steps.length,
  }[event.key.toLowerCase()];
  if (!move || event.altKey || event.ctrlKey || event.metaKey) return;
  event.preventDefault();
  go(move());
};
window.onresize = () => go(at);
go(0);
