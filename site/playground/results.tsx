import { useLayoutEffect, useRef } from "preact/hooks";
import type { Artifact } from "../cards/artifact";
import type { StepEvent } from "../cards/context";
import type { RiffleCards } from "../cards/elements";
import type { Result } from "./check";
import { byFile, type Files } from "./files";
import type { Workbench } from "./workbench";

function Cards({ artifact, files, bench }: { artifact: Artifact; files: Files; bench: Workbench }) {
  const holder = useRef<HTMLDivElement>(null);
  useLayoutEffect(() => {
    // A link to a step of the cards before would take the focus from the editor.
    history.replaceState(null, "", location.pathname);
    const cards = document.createElement("riffle-cards") as RiffleCards;
    cards.addEventListener("riffle-step", (event) => bench.step((event as CustomEvent<StepEvent>).detail));
    holder.current?.replaceChildren(cards);
    cards.run = { artifact, sources: byFile((name) => ({ state: "same", text: files[name] })) };
  }, [artifact, files, bench]);
  return <div ref={holder} />;
}

function Failure({ result, bench }: { result: Result; bench: Workbench }) {
  return (
    <div class="failure" role="alert">
      <h2>Nothing was checked</h2>
      {result.compileErrors.map((error) => (
        <button type="button" onClick={() => bench.editors[error.file].goTo(error)}>
          {`${error.file}:${error.line}: ${error.message}`}
        </button>
      ))}
      <pre>{result.error}</pre>
    </div>
  );
}

function noticeOf({ example, outdated, checking }: Workbench): string | undefined {
  if (example) return "Your code has no stale read. These cards are of handlers that ask can_move and take no lock.";
  if (!outdated) return undefined;
  return `These results are old. ${checking ? "The new code is being checked." : "The sources have changed since this check."}`;
}

export function Results({ bench }: { bench: Workbench }) {
  const section = useRef<HTMLElement>(null);
  useLayoutEffect(() => {
    // In a narrow window the results are under the editors.
    const reveal = () => {
      section.current?.scrollTo(0, 0);
      section.current?.scrollIntoView({ block: "start" });
    };
    bench.addEventListener("checked", reveal);
    return () => bench.removeEventListener("checked", reveal);
  }, [bench]);

  const { shown } = bench;
  const notice = noticeOf(bench);
  return (
    <section ref={section} class="results" aria-label="Results" aria-busy={bench.checking}>
      {notice && <p class="caveat">{notice}</p>}
      {!shown && (
        <p class="empty">
          {bench.checking
            ? "The cards follow when the check ends."
            : "Press Check, and each property gets a card here."}
        </p>
      )}
      <div class={bench.outdated ? "old" : ""}>
        {shown?.artifact && <Cards artifact={shown.artifact} files={shown.files} bench={bench} />}
        {shown && !shown.artifact && <Failure result={shown} bench={bench} />}
      </div>
    </section>
  );
}
