// A formula or table that is wider than the page scrolls. Let the keyboard reach it too.
addEventListener("load", () => {
  const observer = new ResizeObserver((entries) => {
    for (const { target } of entries) {
      if (target.scrollWidth > target.clientWidth + 1) target.tabIndex = 0;
      else target.removeAttribute("tabindex");
    }
  });
  Promise.resolve(window.MathJax?.startup?.promise).then(() => {
    for (const box of document.querySelectorAll(".math-wrapper, .table-wrapper")) {
      observer.observe(box);
    }
  });
});
