// Open the lab beside a lesson, or over it on a narrow screen. Nothing loads until it is opened.
{
  const root = document.documentElement;
  const lesson = Number(location.pathname.match(/(\d+)_[^/]*$/)[1]);
  const url = `${root.dataset.content_root}lab/index.html?lesson=${lesson}`;

  document.body.insertAdjacentHTML(
    "beforeend",
    `<button id="lab-tab" class="lab-button">Exercises</button>
     <aside id="lab-dock" aria-label="The lab">
       <header>
         <strong>The lab</strong>
         <a href="${url}">Whole page</a>
         <button id="lab-close">Back to the lesson</button>
       </header>
       <iframe title="The exercises of lesson ${lesson}"></iframe>
     </aside>`,
  );
  document
    .querySelector("#exercises > h2")
    ?.insertAdjacentHTML(
      "afterend",
      `<p><button class="lab-button">Open the lab</button> to write and check these here, with
       nothing installed. Or in a terminal:</p>`,
    );

  const frame = document.querySelector("#lab-dock iframe");
  const close = document.getElementById("lab-close");
  let opener = document.getElementById("lab-tab");

  const show = (open) => {
    // The lesson's width changes. Keep the reader at the same paragraph.
    const blocks = [...document.querySelectorAll("article section > :not(section, span)")];
    const place = blocks.find((block) => block.getBoundingClientRect().bottom > 0);
    const before = place?.getBoundingClientRect().top;
    root.classList.toggle("lab-open", open);
    if (place) scrollBy({ top: place.getBoundingClientRect().top - before, behavior: "instant" });
    if (open && !frame.src) frame.src = url;
    history.replaceState({ lab: open }, ""); // for a reload
  };

  for (const button of document.querySelectorAll(".lab-button")) {
    button.onclick = () => {
      opener = button;
      show(true);
      close.focus();
    };
  }
  close.onclick = () => {
    show(false);
    opener.focus({ preventScroll: true });
  };
  if (history.state?.lab) show(true);
}
