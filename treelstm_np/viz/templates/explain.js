// The page is complete without this. It adds the figures bar, navigation and the choice of layer.
"use strict";
const nodes = JSON.parse(document.getElementById("nodes").textContent);
const inspector = document.getElementById("inspector");
const all = (selector) => [...document.querySelectorAll(selector)];
const owner = (event) => event.target.closest?.("[data-key]");
const inPassage = (key) => document.querySelector(`.passage [data-key="${key}"]`);
// The trees are drawn for a wide page and for a slim one, and only one drawing is displayed.
const inTree = (key) => all(`svg [data-key="${key}"]`).find((node) => node.closest(".card").offsetParent);
const edges = Map.groupBy(all(".edge"), (edge) => edge.dataset.edge);
let layer = -1; // the top one
let selected = null; // the element of the word that has the focus
let origin = null; // the hypothesis word that was followed into the text, until the reader is back
let firstTap = false; // whether the pointer is a finger, and is not on the selected word

// The figures bar

function describe(node) {
  // U+2068 and U+2069 keep a right-to-left word from reordering the sentence round it.
  const quoted = (key) => `“\u2068${nodes[key].name.slice(0, 80)}\u2069”`;
  const signed = (x) => (x > 0 ? "+" : "") + String(Number(x.toPrecision(3))).replaceAll("-", "−");
  const influence = node.influence === null ? "was not deleted" : `has influence ${signed(node.influence)}`;
  const parts = [`${quoted(node.key)} ${influence}; gradient × input is ${signed(node.gradient)}`];
  if (node.gates.length) {
    parts.push(`Its forget gate to ${quoted(node.parent)} is ${node.gates.at(layer).toFixed(2)}`);
  }
  if (node.counterpart) {
    parts.push(`It ${node.link} ${quoted(node.counterpart)}${node.notes && ` (${node.notes})`}`);
  }
  if (node.logic) parts.push(node.logic);
  return parts.join(". ") + ".";
}

// The bar moves to the top of the window if it would cover the word.
function avoid(element) {
  inspector.classList.remove("top");
  if (!element || inspector.hidden) return;
  const [word, bar] = [element, inspector].map((e) => e.getBoundingClientRect());
  inspector.classList.toggle("top", word.bottom + 24 > bar.top && word.top < innerHeight);
}

function point(element) {
  for (const mark of ["here", "partner", "onward", "lit"]) {
    all(`.${mark}`).forEach((marked) => marked.classList.remove(mark));
  }
  inspector.hidden = !element;
  if (!element) return;
  const { key } = element.dataset, { counterpart } = nodes[key];
  document.getElementById("figures").textContent = describe(nodes[key]);
  document.getElementById("follow").hidden = element !== selected || !partner(key);
  document.getElementById("swap").hidden = element !== selected;
  document.getElementById("swap").textContent = element.closest("svg") ? "Show in the text" : "Show in the tree";
  all(`[data-key="${key}"], [data-link~="${key}"]`).forEach((e) => e.classList.add("here"));
  all(`[data-key="${counterpart}"]`).forEach((e) => e.classList.add("partner"));
  inPassage(key[0] === "t" ? key : counterpart)?.closest(".sentence")?.classList.add("lit");
  for (let k = key; edges.has(k); k = nodes[k].parent) edges.get(k).forEach((e) => e.classList.add("onward"));
  avoid(element);
}

document.addEventListener("pointermove", (event) => {
  // Scrolling under a still mouse also fires this, with no movement.
  const moved = event.pointerType === "mouse" && (event.movementX || event.movementY);
  if (moved && !inspector.contains(event.target)) point(owner(event) ?? selected);
});
document.addEventListener("focusin", (event) => {
  if (!inspector.contains(event.target)) point((selected = owner(event)));
  if (selected?.dataset.key[0] === "h") origin = null;
});
document.addEventListener("scroll", () => avoid(selected), { passive: true });

// Navigation

function goTo(element) {
  if (!element) return;
  if (!element.hasAttribute("tabindex")) element.setAttribute("tabindex", -1);
  const box = element.getBoundingClientRect();
  const inView = box.top > 40 && box.bottom < innerHeight - 40;
  element.scrollIntoView({ block: inView ? "nearest" : "center", inline: "nearest" });
  element.focus({ preventScroll: true });
  point((selected = element));
}

// A hypothesis word leads to its partner in the text, and that partner leads back.
function partner(key) {
  const back = () => [origin, ...Object.keys(nodes)].find((k) => k?.[0] === "h" && nodes[k].counterpart === key);
  return inPassage(key[0] === "h" ? nodes[key].counterpart : back());
}

function cross(element) {
  const { key } = element.dataset, target = partner(key);
  goTo(target ?? element);
  if (target && key[0] === "h") origin = key;
}

// A word in a table or a tree first leads to its place in the passage.
const follow = (element) => (element.closest(".passage") ? cross(element) : goTo(inPassage(element.dataset.key)));

function escape() {
  if (origin) goTo(inPassage(origin));
  else point((selected = null));
}

const swap = () => goTo((selected.closest("svg") ? inPassage : inTree)(selected.dataset.key));

// A finger cannot hover. So a first tap shows a word's own figures, and only a second one leaves it.
document.addEventListener("pointerdown", (event) => {
  firstTap = event.pointerType !== "mouse" && owner(event) !== selected;
});

document.addEventListener("click", (event) => {
  const sentence = event.target.closest("a[href^='#s']");
  if (sentence) {
    event.preventDefault(); // in a notebook's frame, the link would lead to the notebook's address
    goTo(document.querySelector(`${sentence.getAttribute("href")} .chip`));
  } else if (event.target.id === "swap") swap();
  else if (event.target.id === "follow") cross(selected);
  else if (owner(event)) (firstTap ? goTo : follow)(owner(event));
  else if (!inspector.contains(event.target)) point((selected = origin = null));
});

document.addEventListener("keydown", (event) => {
  const element = owner(event);
  if (event.key === "Escape") return escape();
  if (!element || event.altKey || event.ctrlKey || event.metaKey) return;
  const neighbour = (step) => {
    const words = [...(element.closest(".passage, svg") ?? element).querySelectorAll("[data-key]")];
    const direction = getComputedStyle(element).direction === "rtl" ? -1 : 1;
    goTo(words[words.indexOf(element) + step * direction]);
  };
  const action = {
    enter: () => follow(element),
    arrowleft: () => neighbour(-1),
    arrowright: () => neighbour(1),
    t: swap,
  }[event.key.toLowerCase()];
  if (!action) return;
  event.preventDefault();
  selected = element;
  action();
});

document.addEventListener("change", (event) => {
  layer = Number(event.target.value);
  for (const edge of all(".edge")) edge.style.setProperty("--gate", nodes[edge.dataset.edge].gates[layer]);
  for (const node of all(".node")) {
    const gate = nodes[node.dataset.key].gates[layer];
    if (gate !== undefined) node.querySelector(".gate").textContent = gate.toFixed(2);
  }
});
