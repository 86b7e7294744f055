import type { Coverage, Location } from "./artifact";
import { CodeLine } from "./code";
import { useArtifact, useReport } from "./context";
import { Diagram } from "./diagram";
import { Disclosure } from "./disclosure";
import { List } from "./scope";
import { counted } from "./words";

const CONTEXT_LINES = 2;
const MAX_OPEN_FILES = 3;
const MAX_OPEN_DIAGRAMS = 8;

/** How often each action on a line ran. */
type LineCounts = Map<string, number>;
type FileCounts = Map<number, LineCounts>;

function countByLine(coverage: Coverage): Map<string, FileCounts> {
  const files = new Map<string, FileCounts>();
  const add = (at: Location, action: string, ran: number) => {
    const file: FileCounts = files.get(at.file) ?? new Map();
    const line: LineCounts = file.get(at.line) ?? new Map();
    files.set(at.file, file.set(at.line, line.set(action, (line.get(action) ?? 0) + ran)));
  };
  for (const { at, action, ran } of coverage.handlers?.flatMap((handler) => handler.operations) ?? []) {
    if (at) add(at, action, ran);
  }
  for (const { at, handler, cell } of coverage.neverRun) add(at, handler ?? `write ${cell}`, 0);
  return files;
}

const neverRan = (line: LineCounts | undefined) => [...(line?.values() ?? [])].includes(0);

function CoveredFile({ file, counts }: { file: string; counts: FileCounts }) {
  const artifact = useArtifact();
  const { listings } = useReport();
  const lines = listings.lines(file);
  const shown = new Set(counts.keys());
  for (const number of lines ? counts.keys() : []) {
    for (let near = number - CONTEXT_LINES; near <= number + CONTEXT_LINES; ++near) {
      if (lines?.[near - 1]) shown.add(near);
    }
  }
  const times = (ran: number) =>
    artifact.coverage.lowerBounds ? `at least ${ran}×` : ran === 0 ? "never ran" : `${ran}×`;
  return (
    <div class="code">
      {[...shown]
        .sort((one, other) => one - other)
        .map((number, index) => {
          const actions = counts.get(number);
          const state = !actions ? "" : neverRan(actions) ? "never" : "ran";
          const gap = index > 0 && !shown.has(number - 1) ? "after-gap" : "";
          return (
            <CodeLine number={number} line={lines?.[number - 1]} class={`${state} ${gap}`}>
              {actions && (
                <span class="counts">
                  {[...actions].map(([action, ran]) => (
                    <span>
                      {action} <b>{times(ran)}</b>
                    </span>
                  ))}
                </span>
              )}
            </CodeLine>
          );
        })}
    </div>
  );
}

export function CoverageView() {
  const { coverage } = useArtifact();
  const warnings =
    coverage.warnings?.map(({ message }) => message) ?? coverage.vacuous.map((name) => `${name} is vacuous.`);
  const files = [...countByLine(coverage)];
  const cells = coverage.cells ?? [];
  return (
    <>
      {cells.length > 0 && (
        <section aria-label="Transitions">
          <h2 class="section">Transitions in all interleavings</h2>
          {cells.map((cell, index) => (
            <Disclosure
              class="panel"
              summary={<span class="path">{cell.name}</span>}
              opener={index < MAX_OPEN_DIAGRAMS}
            >
              <Diagram cell={cell} />
            </Disclosure>
          ))}
        </section>
      )}
      {warnings.length + files.length > 0 && (
        <section aria-label="Coverage">
          <h2 class="section">Coverage</h2>
          {warnings.length > 0 && (
            <div class="notice inconclusive">
              <b>{counted(warnings.length, "warning")}</b>
              <List items={warnings} />
            </div>
          )}
          {files.map(([file, counts], index) => {
            const missed = [...counts.values()].filter(neverRan).length;
            const summary = (
              <>
                <span class="path">{file}</span>{" "}
                {missed > 0 && <span class="flag inconclusive">{counted(missed, "line")} not run</span>}
              </>
            );
            return (
              <Disclosure key={file} class="panel" summary={summary} opener={index < MAX_OPEN_FILES}>
                <CoveredFile file={file} counts={counts} />
              </Disclosure>
            );
          })}
        </section>
      )}
    </>
  );
}
