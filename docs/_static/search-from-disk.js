// Sphinx's search fetches each page that it finds, for an excerpt. A page opened from disk may
// not fetch, but it may load a script. So there, answer from a script that has every page's text.
if (location.protocol === "file:") {
  const root = document.documentElement.dataset.content_root;
  const script = Object.assign(document.createElement("script"), { src: `${root}page-texts.js` });
  const loaded = new Promise((resolve) => (script.onload = resolve));
  document.head.append(script);
  window.fetch = (url) => loaded.then(() => new Response(PAGE_TEXTS[url.slice(root.length)]));
}
