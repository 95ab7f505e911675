// A live plot of accuracy against training steps, with a line for each model.
import { element } from "./output.js";

function shape(tag, attributes, ...children) {
  const made = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
  made.append(...children);
  return made;
}

/** Grid lines and labels. They are placed in percent, so that their text keeps its size. */
function axes(steps) {
  const rows = [0, 25, 50, 75, 100].flatMap((percent) => {
    const y = `${100 - percent}%`;
    const label = shape("text", { x: -5, y, dy: 4, "text-anchor": "end" }, `${percent}%`);
    return [shape("line", { x1: 0, x2: "100%", y1: y, y2: y }), label];
  });
  const columns = [0, 0.5, 1].map((part) => {
    const place = { x: `${100 * part}%`, y: "100%", dy: 16, "text-anchor": part < 1 ? "middle" : "end" };
    return shape("text", place, `${Math.round(part * steps)}${part < 1 ? "" : " steps"}`);
  });
  return [...rows, ...columns];
}

export class Curve {
  #series = new Map();

  constructor(parent, { names, steps, commonest }) {
    const lines = shape("svg", { viewBox: `0 0 ${steps} 100`, preserveAspectRatio: "none", overflow: "visible" });
    const legend = element("ul", {});
    for (const name of [...names, "commonest label"]) {
      const [line, key] = [shape("polyline", {}), element("li", {}, name)];
      line.dataset.series = key.dataset.series = name;
      lines.prepend(line);
      legend.append(key);
      this.#series.set(name, { line, key, points: [] });
    }
    for (const step of [0, steps]) this.add({ name: "commonest label", step, accuracy: commonest });

    const title = "Accuracy on new pairs of formulas, during training";
    const plot = shape("svg", { class: "plot", role: "img", "aria-label": title }, ...axes(steps), lines);
    // A screen reader is not told of every point. The table at the end has the result.
    const figure = element("div", { className: "curve", ariaLive: "off" }, element("p", {}, title), legend, plot);
    parent.appendChild(figure).scrollIntoView({ block: "nearest" });
  }

  add({ name, step, accuracy }) {
    const { line, key, points } = this.#series.get(name);
    points.push(`${step},${100 - accuracy}`);
    line.setAttribute("points", points.join(" "));
    key.textContent = `${name} ${accuracy.toFixed()}%`;
  }
}
