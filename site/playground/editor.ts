import { defaultKeymap, history, historyKeymap, isolateHistory } from "@codemirror/commands";
import { cpp } from "@codemirror/lang-cpp";
import { bracketMatching, indentOnInput, syntaxHighlighting } from "@codemirror/language";
import { type Diagnostic, lintGutter, lintKeymap, setDiagnostics } from "@codemirror/lint";
import { type EditorState, StateEffect, StateField } from "@codemirror/state";
import { Decoration, type DecorationSet, EditorView, keymap, lineNumbers } from "@codemirror/view";
import { highlighter } from "../cards/listing";
import type { CompileError } from "./check";
import { suggest, suggestions } from "./suggestion";

export interface EditorEvents {
  onChange: (text: string) => void;
  onAskCompletion: () => void;
}

const markLine = StateEffect.define<number | undefined>();

const markedLine = StateField.define<DecorationSet>({
  create: () => Decoration.none,
  update(marks, transaction) {
    for (const effect of transaction.effects) {
      if (!effect.is(markLine)) continue;
      if (effect.value === undefined) return Decoration.none;
      return Decoration.set(Decoration.line({ class: "traced" }).range(effect.value));
    }
    return transaction.docChanged ? Decoration.none : marks;
  },
  provide: (field) => EditorView.decorations.from(field),
});

function lineAt(state: EditorState, number: number) {
  return state.doc.line(Math.max(1, Math.min(number, state.doc.lines)));
}

function diagnosticOf(state: EditorState, error: CompileError): Diagnostic {
  const line = lineAt(state, error.line);
  const bytesBefore = new TextEncoder().encode(line.text).subarray(0, Math.max(0, error.column - 1));
  const from = line.from + new TextDecoder().decode(bytesBefore).length;
  return { from, to: state.wordAt(from)?.to ?? from, severity: "error", message: error.message };
}

/** One file's CodeMirror. */
export class Editor {
  readonly view: EditorView;

  constructor(name: string, text: string, { onChange, onAskCompletion }: EditorEvents) {
    this.view = new EditorView({
      doc: text,
      extensions: [
        lintGutter(),
        lineNumbers(),
        history(),
        cpp(),
        indentOnInput(),
        bracketMatching(),
        syntaxHighlighting(highlighter),
        markedLine,
        suggestions(onAskCompletion),
        // Mod-Enter is the page's key for Check.
        keymap.of([...defaultKeymap.filter(({ key }) => key !== "Mod-Enter"), ...historyKeymap, ...lintKeymap]),

        EditorView.contentAttributes.of({ "aria-label": name }),
        EditorView.updateListener.of((update) => update.docChanged && onChange(this.text)),
      ],
    });
  }

  get text(): string {
    return this.view.state.doc.toString();
  }

  get cursor(): number {
    return this.view.state.selection.main.head;
  }

  /** One step in the history, so that Undo takes it back. */
  replace(from: number, to: number, insert: string) {
    this.view.dispatch({ changes: { from, to, insert }, annotations: isolateHistory.of("full") });
  }

  setText(text: string) {
    if (text !== this.text) this.replace(0, this.text.length, text);
  }

  showErrors(errors: CompileError[]) {
    const { state } = this.view;
    this.view.dispatch(
      setDiagnostics(
        state,
        errors.map((error) => diagnosticOf(state, error)),
      ),
    );
  }

  /** Highlights the line of a trace's step, or none. */
  trace(number: number | undefined) {
    this.view.dispatch({
      effects: markLine.of(number === undefined ? undefined : lineAt(this.view.state, number).from),
    });
  }

  goTo(error: CompileError) {
    this.view.dispatch({ selection: { anchor: diagnosticOf(this.view.state, error).from }, scrollIntoView: true });
    this.view.focus();
  }

  suggest(text: string) {
    suggest(this.view, text);
  }
}
