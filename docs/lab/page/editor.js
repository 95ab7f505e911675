// CodeMirror, set up for Python, with marks on wrong lines.
import { defaultKeymap, history, historyKeymap, indentWithTab } from "@codemirror/commands";
import { indentLess, indentMore, isolateHistory, undo } from "@codemirror/commands";
import { python } from "@codemirror/lang-python";
import { bracketMatching, indentOnInput, indentUnit } from "@codemirror/language";
import { syntaxHighlighting } from "@codemirror/language";
import { lintGutter, setDiagnostics } from "@codemirror/lint";
import { EditorState } from "@codemirror/state";
import { Decoration, EditorView, highlightActiveLine, keymap, lineNumbers } from "@codemirror/view";
import { classHighlighter } from "@lezer/highlight";

// A wrapped line goes on further in than it began, so that Python's indentation stays readable.
const hangingIndent = EditorView.decorations.compute(["doc"], ({ doc }) => {
  const lines = Array.from({ length: doc.lines }, (_, n) => doc.line(n + 1));
  const hang = ({ from, text }) => {
    const style = `--hang: ${Math.min(text.match(/^ */)[0].length + 2, 18)}ch`;
    return Decoration.line({ attributes: { style } }).range(from);
  };
  return Decoration.set(lines.map(hang));
});

export class Editor {
  #states = new Map(); // each file keeps its own cursor and undo history
  #name;

  constructor(parent, { onEdit, onMove, onCheck }) {
    this.extensions = [
      python(),
      indentUnit.of("    "),
      indentOnInput(),
      bracketMatching(),
      syntaxHighlighting(classHighlighter),
      history(),
      lineNumbers(),
      lintGutter(),
      highlightActiveLine(),
      EditorView.lineWrapping,
      hangingIndent,
      EditorView.contentAttributes.of({ "aria-label": "Your code", "aria-describedby": "keys" }),
      keymap.of([
        { key: "Mod-Enter", run: () => (onCheck(), true) },
        indentWithTab,
        ...defaultKeymap,
        ...historyKeymap,
      ]),
      EditorView.updateListener.of(({ docChanged, selectionSet, state }) => {
        if (docChanged) onEdit(state.doc.toString());
        if (selectionSet) onMove(state.selection.main.head);
      }),
    ];
    this.view = new EditorView({ parent });

    // Someone who arrives by Tab goes on by Tab. It indents only after a click or another key.
    const code = this.view.contentDOM;
    code.addEventListener("blur", () => this.view.setTabFocusMode(true));
    code.addEventListener("click", () => this.view.setTabFocusMode(false));
    code.addEventListener("keydown", ({ key }) => {
      if (!["Tab", "Shift"].includes(key)) this.view.setTabFocusMode(key === "Escape");
    });
    this.view.setTabFocusMode(true);
  }

  get text() {
    return this.view.state.doc.toString();
  }

  /** Show a file. If it was open before with other text, Undo brings that back. */
  open(name, text) {
    if (name !== this.#name) {
      this.#states.set(this.#name, this.view.state);
      this.#name = name;
      const { extensions } = this;
      this.view.setState(this.#states.get(name) ?? EditorState.create({ doc: text, extensions }));
    }
    if (text !== this.text) {
      const changes = { from: 0, to: this.view.state.doc.length, insert: text };
      this.view.dispatch({ changes, annotations: isolateHistory.of("full") });
      this.mark([]);
    }
  }

  goTo(anchor, y = "start") {
    const effects = EditorView.scrollIntoView(anchor, { y, yMargin: 12 });
    this.view.dispatch({ selection: { anchor }, effects });
  }

  /** Replace the marks with these {line, message, severity}, and scroll to the first. */
  mark(marks) {
    const { doc } = this.view.state;
    const diagnostics = marks
      .filter(({ line }) => line >= 1 && line <= doc.lines)
      .map(({ line, message, severity }) => {
        const { from, to, text } = doc.line(line);
        return { from: from + Math.max(text.search(/\S/), 0), to, message, severity };
      });
    this.view.dispatch(setDiagnostics(this.view.state, diagnostics));
    if (diagnostics.length) {
      const effects = EditorView.scrollIntoView(diagnostics[0].from, { y: "center" });
      this.view.dispatch({ effects });
    }
  }

  /** Do what a key would, for a phone's keyboard, which lacks it. */
  press(command) {
    ({ indentLess, indentMore, undo })[command](this.view);
    this.view.focus();
  }
}
