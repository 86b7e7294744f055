// The entry of playground.js.
import { render } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import type { Editor } from "./editor";
import { type FileName, ROLES } from "./files";
import { Guide } from "./guide";
import { hasOwnEdits } from "./lessons";
import { Results } from "./results";
import { offerTools } from "./tools";
import { Workbench } from "./workbench";

/** What the steps edit most comes first. */
const EDITOR_ORDER: FileName[] = ["handlers.cpp", "spec.cpp", "door.hpp"];

function EditorPane({ name, editor }: { name: FileName; editor: Editor }) {
  const holder = useRef<HTMLDivElement>(null);
  useLayoutEffect(() => holder.current?.append(editor.view.dom), [editor]);
  return (
    <section class="editor" aria-label={ROLES[name]}>
      <h2>
        {ROLES[name]} <code>{name}</code>
      </h2>
      <div ref={holder} />
    </section>
  );
}

function statusOf({ checking, hint, result, outdated }: Workbench): string {
  if (checking) return "Checking…";
  if (hint || !result) return hint;
  if (outdated) return "Edited since the last check.";
  return result.artifact
    ? `Checked in ${Math.round(result.milliseconds)} ms: ${result.artifact.outcome}.`
    : "Not checked.";
}

function Playground({ bench, hasTools }: { bench: Workbench; hasTools: boolean }) {
  return (
    <>
      <header class="masthead">
        <h1>riffle playground</h1>
        <span class="status" role="status">
          {statusOf(bench)}
        </span>
        <span class="keys">
          {hasTools && (
            <>
              <kbd>Ctrl+Space</kbd> completes{" "}
            </>
          )}
          <kbd>Ctrl+Enter</kbd>
        </span>
        <button type="button" class="primary" onClick={() => bench.check()}>
          Check
        </button>
      </header>
      <Guide bench={bench} />
      <main>
        <div class="editors">
          {EDITOR_ORDER.map((name) => (
            <EditorPane name={name} editor={bench.editors[name]} />
          ))}
        </div>
        <Results bench={bench} />
      </main>
    </>
  );
}

const bench = new Workbench();
const hasTools = offerTools(bench);
const draw = () => render(<Playground bench={bench} hasTools={hasTools} />, document.body);
bench.addEventListener("change", draw);
addEventListener("keydown", (event) => {
  if (event.key !== "Enter" || !(event.ctrlKey || event.metaKey) || event.repeat) return;
  event.preventDefault();
  bench.check();
});
// The browser keeps the edits only for this port, and the next riffle serve may get another.
addEventListener("beforeunload", (event) => {
  if (hasOwnEdits(bench.files)) event.preventDefault();
});
draw();
