// The learner's files: kept in the browser's storage, and carried in and out as a zip.
import { strToU8, unzipSync, zipSync } from "fflate";

const PREFIX = "treelstm-lab/";
const MAX_BYTES = 200_000; // of one file. Browsers store about 5 MB for a site
export const FIRST_CELL = "my_cell.py";

const blanks = new Map(CONTENTS.lessons.map(({ file, blank }) => [file, blank]));
blanks.set(FIRST_CELL, CONTENTS.template.replace("THIS_FILE.py", FIRST_CELL));

/** A copy of the browser's storage, so that the lab also works where that is refused or full. */
export const store = {
  values: new Map(),
  unsaved: new Set(),
  onSave() {},
  onChangeElsewhere() {},

  get(key) {
    return this.values.get(key);
  },

  set(key, value) {
    if (value === undefined) this.values.delete(key);
    else this.values.set(key, value);
    try {
      if (value === undefined) localStorage.removeItem(PREFIX + key);
      else localStorage.setItem(PREFIX + key, value);
      this.unsaved.delete(key);
    } catch {
      this.unsaved.add(key);
    }
    this.onSave();
  },
};

try {
  for (const [key, value] of Object.entries(localStorage)) {
    if (key.startsWith(PREFIX)) store.values.set(key.slice(PREFIX.length), value);
  }
} catch {
  // The first `set` fails too, and the page then says so.
}

addEventListener("storage", ({ key, newValue }) => {
  if (!key?.startsWith(PREFIX)) return;
  if (newValue === null) store.values.delete(key.slice(PREFIX.length));
  else store.values.set(key.slice(PREFIX.length), newValue);
  store.onChangeElsewhere();
});

export const blank = (name) => blanks.get(name);
export const read = (name) => store.get(`file/${name}`) ?? blank(name);
/** A blank is not stored, so that it follows the site. With no text, the file is removed. */
export const write = (name, text) =>
  store.set(`file/${name}`, text === blank(name) ? undefined : text);

/** Every file's text, by name. */
export function all() {
  const stored = [...store.values.keys()].filter((key) => key.startsWith("file/")).sort();
  const names = [...blanks.keys(), ...stored.map((key) => key.slice("file/".length))];
  return Object.fromEntries(names.map((name) => [name, read(name)]));
}

export function download() {
  const files = Object.entries(all()).map(([name, text]) => [`answers/${name}`, strToU8(text)]);
  const zip = new Blob([zipSync(Object.fromEntries(files))], { type: "application/zip" });
  const link = document.createElement("a");
  link.href = URL.createObjectURL(zip);
  link.download = "answers.zip";
  link.click();
}

/** The text of each Python file among the chosen files and zips, by name. Stores nothing. */
export async function unpack(chosen) {
  const found = new Map();
  for (const file of chosen) {
    for (const [path, bytes] of await pythonFiles(file)) {
      const name = path.split(/[/\\]/).pop();
      if (found.has(name)) throw new Error(`there are two files called ${name}`);
      found.set(name, decode(name, bytes));
    }
  }
  return found;
}

async function pythonFiles(file) {
  const isPython = ({ name }) => /(^|[/\\])[^./\\][^/\\]*\.py$/.test(name); // not macOS's ._ files
  const limit = (name, size) => {
    if (size > MAX_BYTES) throw new Error(`${name} is larger than ${MAX_BYTES / 1000} kB`);
  };
  if (isPython(file)) {
    limit(file.name, file.size);
    return [[file.name, new Uint8Array(await file.arrayBuffer())]];
  }
  const filter = (entry) => isPython(entry) && (limit(entry.name, entry.originalSize), true);
  let entries;
  try {
    entries = Object.entries(unzipSync(new Uint8Array(await file.arrayBuffer()), { filter }));
  } catch (error) {
    if (error.code === undefined) throw error; // only fflate's own errors have a code
    throw new Error(`${file.name} is neither a .py file nor a zip that can be read`);
  }
  if (!entries.length) throw new Error(`${file.name} holds no .py file`);
  return entries;
}

function decode(name, bytes) {
  try {
    return new TextDecoder("utf-8", { fatal: true }).decode(bytes).replace(/\r\n?/g, "\n");
  } catch {
    throw new Error(`${name} is not UTF-8 text: save it as UTF-8`);
  }
}
