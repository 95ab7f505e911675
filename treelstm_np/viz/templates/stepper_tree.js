// The tree pane. Zooming out moves the nodes closer but keeps the text's size, so whatever is
// written stays legible. Labels that do not fit are left out; the current node's are placed first.
const COLUMN = 160, ROW = 116; // the spacing at which every edge has room for its numbers
const TOP = 86, BOTTOM = 34, SIDE = 74; // margins round the outermost nodes
const columns = Math.max(...nodes.map((node) => node.x)), rows = Math.max(...nodes.map((node) => node.y));
const pane = $("picture");
let zoom = 1; // as the reader chose it: 1 fits the whole tree in the pane
let view; // the geometry on screen
let listChosen = null; // true or false, once the reader has chosen between the list and the picture
const isList = () => listChosen ?? geometry(1).cramped;

function geometry(z) {
  const fitColumn = Math.min(1.25 * COLUMN, (pane.offsetWidth - 2 * SIDE) / (columns || 1));
  const fitRow = Math.min(1.25 * ROW, (pane.offsetHeight - TOP - BOTTOM) / (rows || 1));
  const full = Math.max(1, COLUMN / fitColumn, ROW / fitRow); // past this zoom, the text grows too
  const column = Math.min(z * fitColumn, Math.max(fitColumn, COLUMN));
  const row = Math.min(z * fitRow, Math.max(fitRow, ROW));
  return {
    cramped: (columns > 0 && column < 110) || (rows > 0 && row < 48), // too small for most numbers
    z, row, crowded: (columns > 0 && column < 56) || (rows > 0 && row < 32), most: 2 * full, scale: Math.max(1, z / full),
    width: columns * column + 2 * SIDE, height: rows * row + TOP + BOTTOM,
    places: nodes.map(({ x, y }) => [SIDE + x * column, TOP + y * row]),
  };
}

// The box, in screen pixels, round some nodes and the numbers above them.
function bounds(group, { places, scale }) {
  const [xs, ys] = [0, 1].map((axis) => group.map((j) => places[j][axis]));
  const [left, top] = [Math.min(...xs) - SIDE, Math.min(...ys) - TOP];
  const [width, height] = [Math.max(...xs) + SIDE - left, Math.max(...ys) + BOTTOM - top];
  return { left: left * scale, top: top * scale, width: width * scale, height: height * scale };
}

// What edge j carries at this step: h then dh, and c then dc.
const carried = (j) => ["h", "c"].map((s) => [`d${s}`, s].find((name) => known[j][name] <= at));

// The two wires of edge j. `path` gives the course of one that lies `side` pixels off the middle.
function wires(j, step, thin, path) {
  return carried(j).map((name, n) => {
    const wire = svg("path", { class: "wire", d: path((n ? 5 : -5) * thin) });
    if (name) {
      wire.classList.add(name);
      wire.classList.toggle("moving", known[j][name] === at || (j === step.node && name in step.values));
      wire.style.strokeWidth = 1 + 4 * thin * Math.min(1, Math.sqrt(Math.hypot(...flows[name][j])));
    }
    return wire;
  });
}

function curve(j, side) {
  const [x, y] = view.places[j], parent = nodes[j].parent;
  if (parent < 0) return `M${x + side} ${y}v-62`;
  const [toX, toY] = view.places[parent], bend = y - 0.5 * view.row, pull = 0.25 * view.row;
  return `M${x + side} ${y}V${bend}C${x + side} ${bend - pull} ${toX + side} ${toY + pull} ${toX + side} ${toY}`;
}

function flowTexts(j, x, y) {
  return carried(j).filter(Boolean).map((name, n) => {
    const text = `${name} ${flows[name][j].map((value) => format(value)).join(" ")}`;
    return svg("text", { class: `flow ${name}`, "data-node": j, x, y: y + 15 * n }, text);
  });
}

function nodeGroup(j, step) {
  const group = svg("g", { class: j === step.node ? "node current" : "node", "data-node": j }, svg("title", {}, nodes[j].word));
  const phase = at < turn ? "forward" : "backward";
  group.onclick = () => go(steps.findIndex((other) => other.node === j && other.phase === phase));
  return group;
}

// Claim a box for node j, unless it would cover another node or an earlier claim.
function claim(taken, j, x, y, width, height) {
  const inside = x >= width / 2 && x + width / 2 <= view.width;
  const covers = (other) => other.dot !== j
    && Math.abs(x - other.x) < (width + other.width) / 2 && Math.abs(y - other.y) < (height + other.height) / 2;
  return inside && !taken.some(covers) && taken.push({ x, y, width, height });
}

const ruler = document.createElement("canvas").getContext("2d");
ruler.font = "14px system-ui, sans-serif";
const wordWidths = nodes.map(({ word }) => Math.min(ruler.measureText(word).width, 2 * SIDE - 24));

// A node is its word in a badge or, with less room, a dot with its word beside it, or a dot alone.
function badge(j, step, taken) {
  const [x, y] = view.places[j], { word } = nodes[j], width = wordWidths[j], current = j === step.node;
  const group = nodeGroup(j, step);
  const beside = [[0, 15], [width / 2 + 9, 0], [-width / 2 - 9, 0], [0, -15]];
  const roomy = (current || !view.crowded) && claim(taken, j, x, y, width + 22, 28);
  const offset = roomy || beside.find(([dx, dy]) => claim(taken, j, x + dx, y + dy, 0.86 * width + 5, 13));
  const whole = roomy || (current && !offset);
  const [w, h] = whole ? [width + 20, 28] : current ? [13, 13] : [9, 9];
  group.append(svg("rect", { x: x - w / 2, y: y - h / 2, width: w, height: h, rx: h / 2 }));
  if (whole) group.append(svg("text", { x, y }, word));
  else if (offset) group.append(svg("text", { class: "beside", x: x + offset[0], y: y + offset[1] }, word));
  return group;
}

function edgeNumbers(j, taken) {
  const [x, y] = view.places[j], texts = flowTexts(j, x, y - 40);
  const width = 7.3 * Math.max(0, ...texts.map((text) => text.textContent.length));
  if (!width || !claim(taken, j, x, y - 33, width + 8, 31)) return [];
  return [svg("rect", { class: "plate", x: x - width / 2, y: y - 48, width, height: 15 * texts.length + 1, rx: 4 }), ...texts];
}

function drawTree(z, centred) {
  view = geometry(z);
  const step = steps[at], { width, height, scale, places } = view;
  const family = step.node === null ? [] : [step.node, ...children[step.node]];
  const others = [...nodes.keys()].filter((j) => !family.includes(j));
  const taken = places.map(([x, y], dot) => ({ dot, x, y, width: 9, height: 9 }));
  const badges = [], numbers = [];
  for (const group of [family, others]) {
    for (const j of group) badges[j] = badge(j, step, taken);
    if (group === family || view.row > 70) numbers.push(...group.flatMap((j) => edgeNumbers(j, taken)));
  }
  const [x, y] = places[nodes.findIndex((node) => node.parent < 0)];
  const thin = Math.min(1, 0.4 + width / (columns + 1) / COLUMN);
  $("tree").replaceChildren(
    ...nodes.flatMap((_, j) => wires(j, step, thin, (side) => curve(j, side))),
    svg("text", { x, y: y - 73 }, "loss"), ...numbers, ...badges,
  );
  fill($("tree"), { class: "", viewBox: `0 0 ${width} ${height}`, width: width * scale, height: height * scale }, []);
  const box = bounds(centred, view);
  centre(box.left + box.width / 2, box.top + box.height / 2);
}

function drawPane(z, centred) {
  pane.classList.toggle("zoomed", isList() || z > 1);
  if (isList()) drawList(steps[at]);
  else drawTree(z, centred);
  $("list").setAttribute("aria-pressed", isList());
  $("zoom-out").setAttribute("aria-disabled", view.z <= 1);
  $("zoom-in").setAttribute("aria-disabled", view.z >= view.most);
  drawOverview(steps[at]);
}

const centre = (x, y) => pane.scrollTo(x - pane.clientWidth / 2, y - pane.clientHeight / 2);
const currentNodes = () => (steps[at].node === null ? [...nodes.keys()] : [steps[at].node]);

// A step that reads from the children or sends to them zooms out until they are all in view.
function followStep(step) {
  const withChildren = Object.keys(step.values).some((name) => perChild.includes(name));
  const group = [...currentNodes(), ...(withChildren ? children[step.node] : [])];
  const fits = ({ width, height }) => width <= pane.clientWidth && height <= pane.clientHeight;
  let z = zoom;
  while (withChildren && z > 1 && !fits(bounds(group, geometry(z)))) z = Math.max(1, z / 1.1);
  drawPane(z, group);
}

for (const [id, factor] of Object.entries({ "zoom-in": 1.5, "zoom-out": 1 / 1.5, fit: 0 })) {
  $(id).onclick = () => {
    zoom = Math.max(1, Math.min(view.most, view.z * factor));
    listChosen = false;
    drawPane(zoom, currentNodes());
  };
}

// The overview: the whole tree, the current node, and a frame round the part that the pane shows.

function drawOverview(step) {
  const [right, bottom] = [$("overview").clientWidth, $("overview").clientHeight];
  const small = view.places.map(([x, y]) => [(x / view.width) * right, (y / view.height) * bottom]);
  const edges = nodes.map(({ parent }, j) => (parent < 0 ? "" : `M${small[j]}L${small[parent]}`));
  $("overview").replaceChildren(svg("rect", { id: "window" }), svg("path", { d: edges.join("") }));
  if (step.node !== null) {
    const [cx, cy] = small[step.node];
    $("overview").append(svg("circle", { cx, cy, r: 3 }));
  }
  frameOverview();
}

function frameOverview() {
  const across = (pixels) => `${(100 * pixels) / pane.scrollWidth}%`;
  const down = (pixels) => `${(100 * pixels) / pane.scrollHeight}%`;
  const frame = {
    x: across(pane.scrollLeft), y: down(pane.scrollTop),
    width: across(pane.clientWidth), height: down(pane.clientHeight),
  };
  fill($("window"), frame, []);
}
pane.onscroll = frameOverview;

$("overview").onpointerdown = $("overview").onpointermove = (event) => {
  if (!event.buttons) return;
  const { left, top, width, height } = $("overview").getBoundingClientRect();
  centre(((event.clientX - left) / width) * pane.scrollWidth, ((event.clientY - top) / height) * pane.scrollHeight);
};
