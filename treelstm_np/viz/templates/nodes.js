// The page is complete without this. It adds the figures bar, and the way from part to part.
"use strict";
const inspector = document.getElementById("inspector");

// The page holds a wide layout and a slim one, and only one is displayed.
function goTo(key, asStub) {
  const node = [...document.querySelectorAll(`[data-key="${key}"]${asStub ? ".stub" : ":not(.stub)"}`)]
    .find((candidate) => candidate.closest(".parts").offsetParent);
  node?.scrollIntoView({ block: "center", inline: "center" });
  node?.focus({ preventScroll: true });
}

document.addEventListener("focusin", ({ target }) => {
  inspector.hidden = !target.matches(".node");
  if (inspector.hidden) return;
  document.getElementById("figures").textContent = target.querySelector("title").textContent;
  inspector.classList.toggle("top", target.getBoundingClientRect().bottom > 0.7 * innerHeight);
});
document.addEventListener("focusout", () => (inspector.hidden = true));

document.addEventListener("click", ({ target }) => {
  if (target.dataset.to) goTo(target.dataset.to, "stub" in target.dataset);
  else if (target.closest(".stub")) goTo(target.closest(".stub").dataset.key);
});

document.addEventListener("keydown", (event) => {
  const node = event.target.closest(".node");
  if (!node || event.altKey || event.ctrlKey || event.metaKey) return;
  const nodes = [...node.closest(".part").querySelectorAll(".node")];
  const action = {
    ArrowLeft: () => nodes[nodes.indexOf(node) - 1]?.focus(),
    ArrowRight: () => nodes[nodes.indexOf(node) + 1]?.focus(),
    Enter: () => goTo(node.dataset.key),
    Escape: () => node.blur(),
  }[event.key];
  if (!action) return;
  event.preventDefault();
  action();
});
