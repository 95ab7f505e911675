// The lab's page: which file is open, what the buttons do, and what the output shows.
import * as answers from "./answers.js";
import { Curve } from "./curve.js";
import { Editor } from "./editor.js";
import { element, say, showPrinted, showScores } from "./output.js";
import { Python, Stopped } from "./python.js";

const { store } = answers;
const $ = (id) => document.getElementById(id);
const SIGNS = { passed: "✓", failed: "✗" };

let file; // the open file's name
let lesson; // its lesson, or undefined for a cell
let exercise; // the one that the cursor is in
let busy = false;
const hintsShown = new Map();

// The open file, and its exercises

/** Where each top-level function or class starts and ends, by name. */
function definitions(text) {
  const starts = [...text.matchAll(/^(?:def|class) +(\w+)/gm)];
  return new Map(starts.map((at, n) => [at[1], [at.index, starts[n + 1]?.index ?? text.length]]));
}

function sourceOf({ name }, text) {
  const span = definitions(text).get(name);
  return span ? text.slice(...span).trim() : "";
}

/** The last verdict on an exercise, unless its code has changed since. */
function verdictOf({ file }, task) {
  const [verdict, source] = JSON.parse(store.get(`verdict/${file}/${task.name}`) ?? "[]");
  return source === sourceOf(task, answers.read(file)) ? verdict : undefined;
}

function open(name) {
  file = answers.read(name) === undefined ? answers.FIRST_CELL : name;
  lesson = CONTENTS.lessons.find((lesson) => lesson.file === file);
  exercise = undefined;
  editor.open(file, answers.read(file));
  document.body.classList.toggle("on-lesson", !!lesson);
  document.body.classList.toggle("on-cell", !lesson);
  $("reset").textContent = answers.blank(file) ? `Start ${file} again` : `Remove ${file}`;
  $("train").hidden = !!lesson && !lesson.train;
  if (!busy) $("output").replaceChildren();
  store.set("open", file);
  if (window === top) history.replaceState(null, "", `?${lesson ? `lesson=${lesson.number}` : "cell"}`);
  if (lesson) {
    $("read").href = `../tutorials/${lesson.page}.html`;
    const chip = (task) => element("button", { title: task.name, onclick: () => goTo(task) });
    $("exercises").replaceChildren(...lesson.exercises.map(chip));
    exercise = lesson.exercises.find((task) => verdictOf(lesson, task) !== "passed");
    exercise ??= lesson.exercises[0];
    const span = definitions(editor.text).get(exercise.name);
    if (span && exercise !== lesson.exercises[0]) editor.goTo(span[0]);
  }
  showFiles();
  showExercises();
}

/** Put the cursor on an exercise. If the file has lost its function, add the blank one. */
function goTo(task) {
  if (!sourceOf(task, editor.text)) {
    editor.open(file, `${editor.text.trimEnd()}\n\n\n${sourceOf(task, lesson.blank)}\n`);
  }
  editor.goTo(definitions(editor.text).get(task.name)?.[0] ?? 0);
  exercise = task;
  showExercises();
}

function followCursor(position) {
  const here = [...definitions(editor.text)].findLast(([, [start]]) => start <= position);
  exercise = lesson?.exercises.find(({ name }) => name === here?.[0]) ?? exercise;
  showExercises();
}

function showFiles() {
  const lessons = CONTENTS.lessons.map((lesson) => {
    const passed = lesson.exercises.filter((task) => verdictOf(lesson, task) === "passed").length;
    const score = passed ? ` (${passed} of ${lesson.exercises.length})` : "";
    return new Option(lesson.title + score, lesson.file);
  });
  const cells = Object.keys(answers.all())
    .filter((name) => !lessons.some(({ value }) => value === name))
    .map((name) => new Option(name));
  // The list itself is kept while its files stay the same, so that arrow keys go on working.
  const options = [...lessons, ...cells];
  if (options.map(({ text }) => text).join() !== [...$("file").options].map(({ text }) => text).join()) {
    $("file").replaceChildren(
      element("optgroup", { label: "Lessons" }, ...lessons),
      element("optgroup", { label: "Cells of your own" }, ...cells),
    );
  }
  $("file").value = file;
}

function showExercises() {
  $("check").textContent = exercise ? `Check ${exercise.number}` : "Check";
  lesson?.exercises.forEach((task, n) => {
    const [chip, verdict] = [$("exercises").children[n], verdictOf(lesson, task)];
    chip.textContent = `${task.number} ${SIGNS[verdict] ?? ""}`.trim();
    chip.className = verdict in SIGNS ? verdict : "";
    chip.ariaLabel = `${task.number} ${task.name}: ${verdict ?? "not checked"}`;
    chip.ariaCurrent = task === exercise;
  });
}

function showHint() {
  const count = Math.min((hintsShown.get(exercise) ?? 0) + 1, exercise.hints.length);
  hintsShown.set(exercise, count);
  for (const old of $("output").querySelectorAll(".hint")) old.remove();
  exercise.hints.slice(0, count).forEach((text, n) => {
    const heading = `Hint ${n + 1} of ${exercise.hints.length} for ${exercise.number}`;
    say(text, heading, "hint").scrollIntoView({ block: "nearest" });
  });
}

/** Marks for the lines of the open file that a traceback or a checker's report names. */
function marksIn(text) {
  const name = file.replace(/[^\w ]/g, (sign) => (sign < "~" ? `\\${sign}` : sign));
  const blamed = [...text.matchAll(RegExp(`^(?:.* )?${name}:(\\d+):`, "gm"))];
  const frames = [...text.matchAll(RegExp(`^ *File "${name}", line (\\d+)`, "gm"))].reverse();
  const fault = text.split("\n").findLast((line) => /^(FAILED|\w+Error)\b/.test(line)) ?? "";
  return [...blamed, ...frames].map(([sentence, line], n) => ({
    line: Number(line),
    severity: n ? "warning" : "error",
    message: `${fault}\n${sentence.trim().replace(/:$/, "")}`,
  }));
}

// Requests to Python

function setStatus({ status, progress }) {
  $("status").textContent = status;
  $("progress").hidden = progress === 1 && !busy;
  if (progress === undefined) $("progress").removeAttribute("value");
  else $("progress").value = progress;
}

function setBusy(value) {
  busy = value;
  for (const button of document.querySelectorAll(".job")) button.ariaDisabled = busy;
  if (!busy && document.activeElement === $("stop")) $("check").focus();
  $("stop").hidden = !busy;
}

/** Ask Python for an action on the open file, and show its events as they come. */
async function request(action, options) {
  if (busy) return;
  const asked = { file, lesson, files: answers.all() };
  const marks = [];
  let outcome = "Done.";
  let curve;
  const onEvent = (event) => {
    const text = (event.error ?? event.text ?? "").replaceAll("/answers/", "");
    if (event.status) setStatus(event);
    else if (event.printed) showPrinted(event.printed);
    else if (event.starter) openStarter(event.name, event.starter);
    else if (event.note) say(event.note, "", "note");
    else if (event.curve) curve = new Curve($("output"), event.curve);
    else if (event.point) curve.add(event.point);
    else if (event.scores) showScores(event.scores);
    else if (event.verdict) {
      const task = asked.lesson.exercises.find(({ number }) => number === event.number);
      const record = [event.verdict, sourceOf(task, asked.files[asked.file])];
      store.set(`verdict/${asked.file}/${task.name}`, JSON.stringify(record));
      const heading = `${SIGNS[event.verdict] ?? "○"} ${task.number} ${task.name}: ${event.verdict}`;
      const blank = event.verdict === "not started" && "Write your code in place of the `raise`.";
      say(text || blank || "", heading, event.verdict);
      showFiles();
      showExercises();
    } else if (event.report) {
      const [heading, ...rest] = text.split("\n\n");
      say(rest.join("\n\n"), heading, event.report.passed ? "passed" : "failed");
    } else say(text, "", event.error ? "failed" : "");

    // Line numbers are of the text that was sent, so an edit since then makes them useless.
    if (text && file === asked.file && editor.text === asked.files[file]) {
      marks.push(...marksIn(text));
      editor.mark(marks);
    }
  };

  setBusy(true);
  $("output").replaceChildren();
  editor.mark([]);
  try {
    await python.request(action, options, asked.files, onEvent);
  } catch (error) {
    if (error instanceof Stopped) say("Your code is as you left it.", "Stopped");
    else say(error.message, "", "failed");
    outcome = "Stopped.";
  }
  setBusy(false);
  setStatus({ status: outcome, progress: 1 });
}

function check(tasks = [exercise]) {
  if (!lesson) return request("check_cell", { file });
  const numbers = tasks.map(({ number }) => number);
  return request("check_exercises", { lesson: lesson.number, numbers });
}

function train() {
  $("train").focus(); // Safari leaves the focus in the editor, which then keeps its height
  if (lesson?.train === "train_capstone") return request(lesson.train, { lesson: lesson.number });
  return request("train_cell", { file });
}

// Files in and out

function confirmed(question, yes) {
  $("question").textContent = question;
  $("yes").textContent = yes;
  $("confirm").returnValue = "";
  $("confirm").showModal();
  return new Promise((resolve) => ($("confirm").onclose = () => resolve($("confirm").returnValue)));
}

async function load(chosen) {
  let found;
  try {
    found = await answers.unpack(chosen);
  } catch (error) {
    $("output").replaceChildren();
    return say(`${error.message}.`, "Nothing was loaded", "failed");
  }
  const names = [...found.keys()];
  const lost = names.filter((name) => ![answers.blank(name), found.get(name)].includes(answers.read(name)));
  if (lost.length && !(await confirmed(`This replaces your work in ${lost.join(", ")}.`, "Replace"))) return;
  for (const [name, text] of found) answers.write(name, text);
  open(names.length === 1 ? names[0] : file);
  say(names.join(", "), "Loaded");
}

async function reset() {
  const yes = answers.blank(file) ? "Start again" : "Remove";
  if (!(await confirmed(`This discards your work in ${file}.`, yes))) return;
  answers.write(file, undefined);
  open(file);
}

/** Open a starter cell as a file of its own. Work that is already in that file is kept. */
function openStarter(name, text) {
  if (answers.read(name) === undefined) answers.write(name, text.replaceAll("THIS_FILE.py", name));
  open(name);
}

function openWorking() {
  openStarter("working_cell.py", CONTENTS.working);
  say("This is the Child-Sum Tree-LSTM. Press Train to see it learn logic. Then change it.", file, "hint");
}

function openBug() {
  const names = CONTENTS.bugs.map((_, n) => `bug_${n + 1}.py`);
  const fresh = names.findIndex((name) => answers.read(name) === undefined);
  const n = fresh >= 0 ? fresh : (names.indexOf(file) + 1) % names.length;
  openStarter(names[n], CONTENTS.bugs[n]);
  say("This cell has one bug. Look for it, or let Check mark its line. Mend it, and press Train.", names[n], "hint");
}

// Start

/** Follow the site's switch between light and dark, which Furo keeps in the browser's storage. */
function followTheme() {
  try {
    document.documentElement.dataset.theme = localStorage.getItem("theme");
  } catch {
    // With no storage, the system's theme holds.
  }
}

const python = new Python(setStatus);
const editor = new Editor($("editor"), {
  onEdit: (text) => (answers.write(file, text), showExercises()),
  onMove: followCursor,
  onCheck: () => check(),
});

store.onSave = () => ($("unsaved").hidden = !store.unsaved.size);
store.onChangeElsewhere = () => {
  if (answers.read(file) === undefined) return open(file);
  editor.open(file, answers.read(file));
  showFiles();
  showExercises();
};
addEventListener("storage", followTheme);
addEventListener("beforeunload", (event) => {
  if ([...store.unsaved].some((key) => key.startsWith("file/"))) event.preventDefault();
});

$("file").onchange = () => open($("file").value);
$("check").onclick = () => check();
$("check-all").onclick = () => check(lesson.exercises);
$("train").onclick = train;
$("hint").onclick = showHint;
$("run").onclick = () => request("run", { file });
$("stop").onclick = () => python.stop();
$("bug").onclick = openBug;
$("working").onclick = openWorking;
$("practice").max = CONTENTS.practiceCells;
$("starters").onsubmit = (event) => {
  event.preventDefault();
  request("practice_cell", { number: $("practice").valueAsNumber });
};
$("menu").addEventListener("click", () => $("menu").hidePopover(), { capture: true });
$("download").onclick = answers.download;
$("load").onclick = () => $("chosen").click();
$("chosen").onchange = () => load([...$("chosen").files]).then(() => ($("chosen").value = ""));
$("reset").onclick = reset;
for (const key of $("touch-keys").children) {
  key.onpointerdown = (event) => event.preventDefault(); // keep the phone's keyboard open
  key.onclick = () => editor.press(key.dataset.command);
}

const query = new URLSearchParams(location.search);
const wanted = CONTENTS.lessons.find(({ number }) => number === Number(query.get("lesson")));
const last = store.get("open") ?? CONTENTS.lessons[0].file;
const lastCell = CONTENTS.lessons.some(({ file }) => file === last) ? answers.FIRST_CELL : last;
document.body.classList.toggle("framed", window !== top);
followTheme();
open(wanted?.file ?? (query.has("cell") ? lastCell : last));
if (query.has("working")) {
  openWorking();
  if (editor.text === CONTENTS.working) train();
}
python.start().catch((error) => {
  if (busy) return; // the request reports it
  say(error.message, "", "failed");
  setStatus({ status: "Python did not start.", progress: 1 });
});
