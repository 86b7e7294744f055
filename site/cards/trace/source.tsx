import { useLayoutEffect, useRef } from "preact/hooks";
import { CodeLine } from "../code";
import { useReport } from "../context";
import { place } from "../words";
import { LaneLetter } from "./lanes";
import type { Moment } from "./story";

const LINES_PER_BLOCK = 100;

/** The file at a step's line, with the letter of each lane where it last acted. */
export function SourcePane({ moment, positions }: { moment: Moment; positions: Moment[] }) {
  const { listings } = useReport();
  const { at } = moment.step;
  const lines = at && listings.lines(at.file);
  const scroller = useRef<HTMLElement>(null);
  useLayoutEffect(() => {
    const pane = scroller.current;
    const line = at && pane?.querySelector<HTMLElement>(".current");
    if (!pane || !line) return;
    const offset = line.offsetTop - pane.scrollTop;
    if (offset < line.offsetHeight || offset > pane.clientHeight - 3 * line.offsetHeight) {
      pane.scrollTop = line.offsetTop - (pane.clientHeight - line.offsetHeight) / 2;
    }
  }, [at]);

  const first = Math.max(0, (Math.floor((at?.line ?? 0) / LINES_PER_BLOCK) - 1) * LINES_PER_BLOCK);
  return (
    <figure class="source">
      <figcaption class="path">{at ? place(at) : "No source line"}</figcaption>
      {!lines ? (
        <p class="absent">{at ? listings.whyAbsent(at.file) : "This step has no line in the sources."}</p>
      ) : (
        <section ref={scroller} class="code" tabIndex={0} aria-label={`Source of ${at.file}`}>
          {lines.slice(first, first + 3 * LINES_PER_BLOCK).map((line, index) => {
            const number = first + index + 1;
            const here = positions.filter(({ step }) => step.at?.file === at.file && step.at.line === number);
            return (
              <CodeLine
                number={number}
                line={line}
                class={number === at.line ? `current ${moment.lane.hue}` : ""}
                gutter={here.map(({ lane }) => <LaneLetter lane={lane} />)}
              />
            );
          })}
        </section>
      )}
    </figure>
  );
}
