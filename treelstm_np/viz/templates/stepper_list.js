// The tree as an indented list, for when a picture has no room: each node has a line of its own,
// with its word and the numbers on the edge above it.
const LINE = 36, NUMBERS = 150;
const listed = []; // the nodes in pre-order
for (const stack = [nodes.findIndex((node) => node.parent < 0)]; stack.length; ) {
  listed.push(stack.pop());
  stack.push(...children[listed.at(-1)].toReversed());
}

function drawList(step) {
  const fixed = 30 + Math.max(...wordWidths) + NUMBERS;
  const indent = Math.max(20, Math.min(48, (pane.offsetWidth - fixed) / (rows || 1)));
  const places = nodes.map(({ y }, j) => [14 + y * indent, 50 + LINE * listed.indexOf(j)]);
  const rights = nodes.map((_, j) => places[j][0] + wordWidths[j] + 8); // of each badge
  view = { z: 1, most: Infinity, places, width: Math.max(...rights) + NUMBERS, height: 36 + LINE * nodes.length };

  const path = (j, side) => {
    const [x, y] = places[j], [toX, toY] = places[nodes[j].parent] ?? [x, y - 28];
    return `M${x} ${y - side}H${toX + side}V${toY}`;
  };
  const line = (j) => {
    const [x, y] = places[j], width = wordWidths[j] + 20;
    const group = nodeGroup(j, step);
    group.append(
      svg("rect", { x: x - 12, y: y - 14, width, height: 28, rx: 14 }),
      svg("text", { x: x - 12 + width / 2, y }, nodes[j].word),
    );
    return group;
  };
  // Siblings' wires share a trunk, where those that carry nothing yet must not hide the others.
  const all = listed.toReversed().flatMap((j) => wires(j, step, 0.5, (side) => path(j, side)));
  $("tree").replaceChildren(
    ...all.sort((a, b) => a.classList.length - b.classList.length),
    svg("text", { x: 16, y: 12 }, "loss"),
    ...nodes.flatMap((_, j) => flowTexts(j, rights[j] + 6, places[j][1] - 7)),
    ...nodes.map((_, j) => line(j)),
  );
  const { width, height } = view;
  fill($("tree"), { class: "list", viewBox: `0 0 ${width} ${height}`, width, height }, []);

  // Keep the current node in view, with as much of its subtree as fits below it.
  const j = step.node ?? listed[0], [x, y] = places[j], last = places[children[j].at(-1) ?? j][1];
  const top = Math.min((y + last - pane.clientHeight) / 2, y - 2 * LINE);
  pane.scrollTo(Math.min(x - 14, rights[j] + NUMBERS + indent - pane.clientWidth), top);
}

$("list").onclick = () => {
  listChosen = !isList();
  followStep(steps[at]);
};
