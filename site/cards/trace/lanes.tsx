// Time runs down, with a column for each handler instance. Only the rows near the visible ones exist.
import type { RefObject } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import type { Lag, Lane, Moment, Story } from "./story";

const ROW_HEIGHT = 58;
const HEAD_HEIGHT = 38;
const ROWS_PER_BLOCK = 30;
const MIN_LETTERS = 17;
const MAX_LETTERS = 32;

export function LaneLetter({ lane }: { lane: Lane }) {
  return (
    <span class={`letter ${lane.hue}`} title={lane.fullLabel}>
      {lane.letter}
    </span>
  );
}

interface RowProps {
  story: Story;
  index: number;
  current: number;
  onPick: (index: number) => void;
}

function Row({ story, index, current, onPick }: RowProps) {
  const { step, number, lane, column, action, effect, marks } = story.moments[index] as Moment;
  const { cycle } = story;
  const tags = marks.map(({ tag }) => tag);
  if (cycle && !cycle.rests && index >= cycle.start) tags.push("in the cycle");
  return (
    // biome-ignore lint/a11y/useKeyWithClickEvents lint/a11y/useFocusableInteractive: the list has the focus and the keys
    <div
      id={`step-${index}`}
      class={`row ${lane.hue} ${index > current ? "ahead" : ""}`}
      role="option"
      aria-selected={index === current}
      aria-posinset={index + 1}
      aria-setsize={story.moments.length}
      aria-label={[`${number}. ${lane.fullLabel} ${action} ${effect}`.trim(), ...tags].join(", ")}
      style={{ "--row": index, "--column": column }}
      onClick={() => onPick(index)}
    >
      <span class="ordinal">{number}</span>
      <div
        class={`chip ${step.before === undefined && marks.length === 0 ? "minor" : ""}`}
        title={`${action} ${effect}`}
      >
        <span class="action">{action}</span>
        <span class="effect">{effect}</span>
        <span class="tags">
          {marks.map(({ kind, tag }) => (
            <span class={`tag ${kind}`}>{tag}</span>
          ))}
        </span>
      </div>
    </div>
  );
}

/** Down the lane of the missed write, and across to the step that misses it. */
function LagArrow({ story, lag }: { story: Story; lag: Lag }) {
  const [from, to] = [lag.write, lag.step].map((index) => (story.moments[index] as Moment).column) as [number, number];
  return (
    <div
      class={`lag-arrow ${from < to ? "rightward" : "leftward"}`}
      style={{
        "--column": Math.min(from, to),
        "--across": Math.abs(to - from),
        "--row": lag.write,
        "--span": lag.step - lag.write,
      }}
    />
  );
}

function reveal(scroller: HTMLElement, index: number) {
  const top = index * ROW_HEIGHT;
  // As much of the steps before and after as there is room for.
  const context = Math.min(ROW_HEIGHT, (scroller.clientHeight - HEAD_HEIGHT - ROW_HEIGHT) / 2);
  const lowest = top + HEAD_HEIGHT + ROW_HEIGHT + context - scroller.clientHeight;
  scroller.scrollTop = Math.min(Math.max(scroller.scrollTop, lowest), top - context);
  const chip = scroller.querySelector<HTMLElement>("[aria-selected=true] .chip");
  if (chip) scroller.scrollLeft = chip.offsetLeft + (chip.offsetWidth - scroller.clientWidth) / 2;
}

/** What the viewer's styles need to know to give the lanes their width. */
export function widthOf({ lanes, moments }: Story) {
  const letters = moments.reduce(
    (most, { action, effect }) => Math.min(MAX_LETTERS, Math.max(most, action.length, effect.length)),
    MIN_LETTERS,
  );
  return { "--lanes": lanes.length, "--letters": letters };
}

interface Props {
  story: Story;
  current: number;
  onPick: (index: number) => void;
  list: RefObject<HTMLDivElement | null>;
}

export function Lanes({ story, current, onPick, list }: Props) {
  const scroller = useRef<HTMLDivElement>(null);
  const [block, setBlock] = useState(0);
  useLayoutEffect(() => {
    if (scroller.current) reveal(scroller.current, current);
  }, [current]);

  const count = story.moments.length;
  const rows = new Set([current]);
  const end = Math.min(count, (block + 2) * ROWS_PER_BLOCK);
  for (let index = Math.max(0, (block - 1) * ROWS_PER_BLOCK); index < end; ++index) rows.add(index);
  const { stale, cycle } = story;
  return (
    <div
      ref={scroller}
      class="lanes"
      tabIndex={-1}
      style={{
        "--rows": count,
        "--row-height": `${ROW_HEIGHT}px`,
        "--head-height": `${HEAD_HEIGHT}px`,
      }}
      onScroll={(event) => setBlock(Math.floor(event.currentTarget.scrollTop / ROW_HEIGHT / ROWS_PER_BLOCK))}
    >
      <div class="lane-heads">
        {story.lanes.map((lane) => (
          <div class="lane-head" title={lane.fullLabel}>
            <LaneLetter lane={lane} />
            <span class="name">{lane.name}</span>
            <span class="suffix">{lane.suffix}</span>
          </div>
        ))}
      </div>
      <div
        ref={list}
        class="rows"
        role="listbox"
        tabIndex={0}
        aria-label="Steps"
        aria-activedescendant={`step-${current}`}
      >
        {story.lanes.map((lane, column) => (
          <div class={`lifeline ${lane.hue}`} style={{ "--column": column }} />
        ))}
        {cycle && cycle.start < count && (
          <div class="cycle" style={{ "--row": cycle.start }} aria-hidden="true">
            <span>{cycle.rests ? "stays so for ever" : "↻ repeats for ever"}</span>
          </div>
        )}
        {[...rows]
          .sort((one, other) => one - other)
          .map((index) => (
            <Row key={index} story={story} index={index} current={current} onPick={onPick} />
          ))}
        {story.lags.map((lag) => (
          <LagArrow key={lag.step} story={story} lag={lag} />
        ))}
        {stale && (
          <div
            class="stale-arc"
            style={{ "--column": stale.column, "--row": stale.read, "--span": stale.usedBy - stale.read }}
          />
        )}
      </div>
    </div>
  );
}
