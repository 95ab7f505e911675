// The worker that holds Python. Its first message is the archive, and each later one a request.
import { unzipSync } from "fflate";

const MAX_PRINTED = 20_000; // characters for one request, since a loop can print without end
let answer, printed;

function print(text) {
  if (printed > MAX_PRINTED) return;
  const room = MAX_PRINTED - printed;
  printed += text.length;
  if (printed > MAX_PRINTED) text = `${text.slice(0, room)}\n… the rest is not shown.\n`;
  postMessage({ printed: text });
}

async function start(archive) {
  const files = unzipSync(archive);
  // Pyodide asks for its own files by `fetch`. Serve them from the archive.
  self.fetch = async (url) => {
    const file = files[String(url).replace("archive:/", "")];
    const headers = { "Content-Type": "application/wasm" };
    return new Response(file, { headers, status: file ? 200 : 404 });
  };
  const load = (name) =>
    import(URL.createObjectURL(new Blob([files[name]], { type: "text/javascript" })));
  const { loadPyodide } = await load("pyodide.mjs");
  const { default: createPyodideModule } = await load("pyodide.asm.mjs");
  const pyodide = await loadPyodide({ indexURL: "archive:/", createPyodideModule });

  postMessage({ status: "Importing NumPy and the checker…", progress: 0.75 });
  // The checker takes whatever is not in site-packages for the learner's own code.
  const libraries = pyodide.runPython("import site; site.getsitepackages()[0]");
  for (const name of Object.keys(files).filter((name) => name.includes("/"))) {
    const path = `/${name}`.replace(/^\/site-packages/, libraries);
    pyodide.FS.mkdirTree(path.slice(0, path.lastIndexOf("/")));
    pyodide.FS.writeFile(path, files[name], { canOwn: true });
  }
  const decoder = new TextDecoder();
  const write = (bytes) => (print(decoder.decode(bytes, { stream: true })), bytes.length);
  pyodide.setStdout({ write, isatty: true });
  pyodide.setStderr({ write, isatty: true });
  pyodide.setStdin({ stdin: () => null });
  pyodide.runPython(`
    import sys
    sys.path.insert(0, "/tutorials")
    sys.dont_write_bytecode = True
  `);
  answer = pyodide.pyimport("lab.backend.actions").answer;
}

onmessage = async ({ data }) => {
  printed = 0;
  try {
    if (answer) answer(data, (event) => postMessage(JSON.parse(event)));
    else await start(data);
    postMessage({ done: true });
  } catch (error) {
    postMessage({ crash: String(error) });
  }
};
