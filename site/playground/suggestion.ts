// A suggested completion: grey text at the cursor, which Tab accepts and anything else dismisses.
import { type Extension, Prec, StateEffect, StateField } from "@codemirror/state";
import { Decoration, EditorView, keymap, WidgetType } from "@codemirror/view";

const offer = StateEffect.define<string | undefined>();

class Ghost extends WidgetType {
  constructor(readonly text: string) {
    super();
  }

  override eq(other: Ghost) {
    return other.text === this.text;
  }

  toDOM() {
    return Object.assign(document.createElement("span"), { className: "suggestion", textContent: this.text });
  }
}

const suggestion = StateField.define<string | undefined>({
  create: () => undefined,
  update(text, transaction) {
    for (const effect of transaction.effects) {
      if (effect.is(offer)) return effect.value;
    }
    return transaction.docChanged || transaction.selection ? undefined : text;
  },
});

const ghost = EditorView.decorations.compute([suggestion], (state) => {
  const text = state.field(suggestion);
  if (!text) return Decoration.none;
  return Decoration.set(Decoration.widget({ widget: new Ghost(text), side: 1 }).range(state.selection.main.head));
});

export function suggest(view: EditorView, text: string | undefined) {
  view.dispatch({ effects: offer.of(text) });
}

// Without a suggestion Tab is left to the browser, so that the keyboard is never trapped in an editor.
function accept(view: EditorView): boolean {
  const text = view.state.field(suggestion);
  if (!text) return false;
  const from = view.state.selection.main.head;
  const insert = view.state.toText(text);
  view.dispatch({
    changes: { from, insert },
    selection: { anchor: from + insert.length },
    userEvent: "input.complete",
  });
  return true;
}

function dismiss(view: EditorView): boolean {
  if (!view.state.field(suggestion)) return false;
  suggest(view, undefined);
  return true;
}

export function suggestions(onAsk: () => void): Extension {
  const ask = () => {
    onAsk();
    return true;
  };
  const keys = [
    { key: "Ctrl-Space", run: ask },
    { key: "Tab", run: accept },
    { key: "Escape", run: dismiss },
  ];
  return [suggestion, ghost, Prec.high(keymap.of(keys))];
}
