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

export function Results({ bench }: { bench: Workbench }) {
  const { result } = bench;
  return (
    <section class="results" aria-label="Results" aria-busy={bench.checking}>
      {bench.outdated && !bench.checking && <p class="outdated">The sources have changed since this check.</p>}
      {!result && <p class="empty">Press Check, and each property gets a card here.</p>}
      {result?.artifact && <Cards artifact={result.artifact} files={result.files} bench={bench} />}
      {result && !result.artifact && <Failure result={result} bench={bench} />}
    </section>
  );
}
