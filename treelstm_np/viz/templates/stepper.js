"use strict";
// The equation, the code and navigation. Every number was computed by the reference cell.
const $ = (id) => document.getElementById(id);
const { steps, nodes, flows, lines, perChild, code } = JSON.parse($("run").textContent);
const turn = steps.findIndex((step) => step.phase === "loss");
const COLOURS = { h: "h", h_k: "h", c: "c", c_k: "c", dh: "dh", dh_k: "dh", dc: "dc", dc_k: "dc" };
let at = 0; // the current step
let trail = []; // the steps from which links were followed, the latest last
const children = nodes.map((_, j) => [...nodes.keys()].filter((k) => nodes[k].parent === j));

// For each node, the step at which its h, c, dh and dc become known.
const known = nodes.map(() => ({}));
steps.forEach(({ node, name }, n) => {
  if (name === "h" || name === "c") known[node][name] = n;
  if (name === "dh") known[node].dh = known[node].dc = n;
  if (name === "dh_k" || name === "dc_k") for (const k of children[node]) known[k][name.slice(0, 2)] = n;
});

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

// The equation

function symbol(name) {
  const [base, below] = name.split("_");
  return html("var", { class: COLOURS[name] ?? "" }, base, below ? html("sub", {}, below) : "");
}

// A matrix is set column by column, so that one with a column for each of many children can wrap.
function array(name, step) {
  const rows = step.values[name], isPerChild = perChild.includes(name);
  const columns = rows[0].map((_, n) => html(
    "div",
    { class: "column" },
    isPerChild ? html("small", {}, nodes[children[step.node][n]].word) : "",
    ...rows.map((row) => html("span", {}, format(row[n]))),
  ));
  const matrix = html("div", { class: "matrix" }, ...(columns.length ? columns : [html("small", {}, "no children")]));
  const kind = `array ${COLOURS[name] ?? ""} ${name === step.name ? "result" : ""}`;
  return html("div", { class: kind, "data-name": name }, symbol(name), matrix);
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

// Where this node's upstream gradients were computed.
function drawOrigin(step) {
  $("origin").hidden = step.phase !== "backward";
  if ($("origin").hidden) return;
  const parent = nodes[step.node].parent;
  const source = parent < 0 ? "the loss" : `its parent, “${nodes[parent].word}”`;
  const gradient = (name) => {
    const n = known[step.node][name];
    const link = html("a", { href: `#step=${n + 1}`, "data-name": name }, `step ${n + 1}`);
    link.onclick = (event) => {
      event.preventDefault();
      remember();
      trail.push(at);
      go(n);
      remember("pushState"); // so that the browser's Back returns to this node too
      $("back").focus();
    };
    return [symbol(name), ` = (${flows[name][step.node].map((v) => format(v)).join(", ")}) at `, link];
  };
  $("origin").replaceChildren(`From ${source}: `, ...gradient("dh"), ", and ", ...gradient("dc"), ".");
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

// Navigation

function go(n) {
  at = Math.max(0, Math.min(steps.length - 1, n));
  [drawEquation, drawOrigin, drawCode, followStep].forEach((draw) => draw(steps[at]));
  $("back").hidden = !trail.length;
  if (trail.length) $("back").textContent = `↩ Back to step ${trail.at(-1) + 1}, at “${nodes[steps[trail.at(-1)].node].word}”`;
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
$("back").onclick = () => go(trail.pop());
$("slider").max = steps.length - 1;
$("slider").oninput = () => go(Number($("slider").value));

// The tree, if it was reached with Tab, keeps the arrow keys, Home and End while it can scroll sideways.
let tabbedTo = null;
document.addEventListener("focusin", ({ target }) => {
  tabbedTo = target.matches(".scrolls:focus-visible") ? target : null;
});
document.onkeydown = (event) => {
  if (event.altKey || event.ctrlKey || event.metaKey) return;
  const key = event.key.toLowerCase(), far = event.shiftKey ? "-node" : "";
  if (event.target === tabbedTo && tabbedTo.scrollWidth > tabbedTo.clientWidth) {
    const distance = { arrowleft: -80, arrowright: 80, home: -1e6, end: 1e6 }[key];
    if (distance) {
      event.preventDefault();
      return tabbedTo.scrollBy(distance, 0);
    }
  }
  $({ "+": "zoom-in", "=": "zoom-in", "-": "zoom-out", 0: "fit", l: "list" }[key])?.click();
  const move = {
    arrowleft: moves[`previous${far}`],
    arrowright: moves[`next${far}`],
    b: moves.turn,
    home: () => 0,
    end: () => steps.length,
  }[key];
  if (!move) return;
  event.preventDefault();
  go(move());
};

// The history holds the step, and so does the address. A frame in a lesson has no address.
function remember(method = "replaceState") {
  history[method]({ at, trail }, "", location.protocol === "about:" ? null : `#step=${at + 1}`);
}
// Browsers limit the rate of history calls, so a held key or a dragged slider saves only on release.
for (const type of ["keyup", "click", "change"]) document.addEventListener(type, () => remember());
window.onpopstate = () => {
  trail = history.state?.trail ?? [];
  go(history.state?.at ?? Number(/^#step=(\d+)$/.exec(location.hash)?.[1] ?? 1) - 1);
};

// The site's theme switch stores "light", "dark" or "auto" under this key.
function followTheme() {
  try {
    document.documentElement.dataset.theme = localStorage.getItem("theme") ?? "auto";
  } catch {
    // A sandboxed frame may not read storage, and follows the browser's theme.
  }
}
window.onstorage = window.onpageshow = followTheme;
window.onresize = () => go(at);
