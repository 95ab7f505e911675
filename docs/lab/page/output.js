// The output. Whatever comes from Python goes in as text, never as HTML.

const output = document.getElementById("output");

export function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

export function say(text, heading = "", className = "") {
  // Prose wraps. An indented paragraph is a table or a tree, and scrolls instead.
  const paragraph = (text) => element("pre", { className: /^\S/m.test(text) ? "" : "table" }, text);
  const parts = text ? text.split("\n\n").map(paragraph) : [];
  if (heading) parts.unshift(element("h2", {}, heading));
  return output.appendChild(element("div", { className }, ...parts));
}

export function showPrinted(text) {
  const last = output.lastElementChild;
  if (last?.className === "printed") last.append(text);
  else output.append(element("pre", { className: "printed" }, text));
}

/** A table of accuracies, with a row for each model and a column for each size of formula. */
export function showScores({ sizes, rows }) {
  const row = (name, cells) => element("tr", {}, element("th", { scope: "row" }, name), ...cells);
  const table = element(
    "table",
    {},
    element("caption", {}, "Percent right on new pairs, by the size of the larger formula"),
    row("operators", sizes.map((size) => element("th", { scope: "col" }, size))),
    ...Object.entries(rows).map(([name, scores]) =>
      row(name, scores.map((score) => element("td", {}, score.toFixed()))),
    ),
  );
  output.append(element("div", {}, table));
}
