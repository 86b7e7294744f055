import { useLayoutEffect, useRef } from "preact/hooks";
import { Diagram } from "../diagram";
import type { Story } from "./story";

/** Each cell after a step, with the one that the step touches in view. */
export function Values({ story, current }: { story: Story; current: number }) {
  const touched = story.moments[current]?.step;
  const scroller = useRef<HTMLDListElement>(null);
  useLayoutEffect(() => {
    const pane = scroller.current;
    const row = touched && pane?.querySelector<HTMLElement>(".touched");
    if (!pane || !row) return;
    const lowest = row.offsetTop + row.offsetHeight - pane.clientHeight;
    pane.scrollTop = Math.min(Math.max(pane.scrollTop, lowest), row.offsetTop);
  }, [touched]);

  return (
    <dl ref={scroller} class="values" aria-label="Values after this step">
      {story.valuesAfter(current).map(({ cell, value, was }) => {
        const enumCell = story.enumCells.find(({ name }) => name === cell);
        return (
          <div key={cell} class={`${cell === touched?.cell ? "touched" : ""} ${was === undefined ? "" : "written"}`}>
            <dt>{cell}</dt>
            <dd>
              {was !== undefined && `${was} → `}
              <b>{value}</b>
            </dd>
            {enumCell && (
              <dd class="picture">
                <Diagram cell={enumCell} now={{ value, was }} />
              </dd>
            )}
          </div>
        );
      })}
    </dl>
  );
}
