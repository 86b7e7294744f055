import { useLayoutEffect, useMemo, useRef, useState } from "preact/hooks";
import type { Trace } from "../artifact";
import { useReport } from "../context";
import { linkTo, type Target } from "../links";
import { LaneLetter, Lanes, widthOf } from "./lanes";
import { SourcePane } from "./source";
import { type Moment, Story } from "./story";
import { Values } from "./values";

const PAGE_STEPS = 10;

function stepForKey(key: string, current: number, last: number): number | undefined {
  const steps: Record<string, number> = {
    ArrowDown: current + 1,
    ArrowRight: current + 1,
    ArrowUp: current - 1,
    ArrowLeft: current - 1,
    PageDown: current + PAGE_STEPS,
    PageUp: current - PAGE_STEPS,
    Home: 0,
    End: last,
  };
  return steps[key];
}

function Narration({ story, current }: { story: Story; current: number }) {
  const { lane, action, effect, marks } = story.moments[current] as Moment;
  const { cycle, moments } = story;
  const notes = marks.map(({ explanation }) => explanation);
  if (cycle && current === moments.length - 1) {
    notes.push(
      cycle.rests
        ? "Nothing changes after this."
        : `The run goes back to step ${moments[cycle.start]?.number}, for ever.`,
    );
  }
  return (
    <div class="narration" aria-live="polite">
      <p>
        <LaneLetter lane={lane} /> <b>{lane.label}</b> {action}
        {effect && `: ${effect}`}
      </p>
      <p class="explanation">{notes.join(" ")}</p>
    </div>
  );
}

export function TraceViewer({ card, trace, linked }: { card: string; trace: Trace; linked: Target | undefined }) {
  const { artifact, name, onStep } = useReport();
  const story = useMemo(() => new Story(trace, artifact?.coverage.cells ?? []), [trace, artifact]);
  const last = story.moments.length - 1;
  const [current, setCurrent] = useState(0);
  const [moves, setMoves] = useState(0);
  const viewer = useRef<HTMLElement>(null);
  const list = useRef<HTMLDivElement>(null);

  // Once the step is drawn, since that may change the viewer's height.
  useLayoutEffect(() => {
    if (moves > 0) viewer.current?.scrollIntoView({ block: "nearest" });
  }, [moves]);

  useLayoutEffect(() => {
    const wanted = linked?.step;
    if (!wanted) return;
    setCurrent(Math.min(story.moments.filter(({ number }) => number < wanted).length, last));
    setMoves((count) => count + 1);
    list.current?.focus({ preventScroll: true });
  }, [linked, last, story]);

  const go = (wanted: number) => {
    const index = Math.max(0, Math.min(wanted, last));
    setCurrent(index);
    setMoves((count) => count + 1);
    const { number, step } = story.moments[index] as Moment;
    onStep({ card, step: number, at: step.at });
  };
  const onKeyDown = (event: KeyboardEvent) => {
    const wanted = stepForKey(event.key, current, last);
    const scrollsSource = (event.target as Element).closest(".source, .diagram");
    if (wanted === undefined || scrollsSource || event.altKey || event.ctrlKey || event.metaKey) return;
    event.preventDefault();
    event.stopPropagation();
    go(wanted);
  };
  // The keys scroll the source only for those who came to it with Tab, and so have no wheel.
  const onClick = (event: MouseEvent) => {
    if (!(event.target as Element).closest("a, button")) list.current?.focus({ preventScroll: true });
  };

  const moment = story.moments[current] as Moment;
  return (
    <section
      ref={viewer}
      class="viewer"
      aria-label={`Trace of ${card}`}
      style={widthOf(story)}
      onKeyDown={onKeyDown}
      onClick={onClick}
    >
      <div class="controls">
        <button type="button" aria-disabled={current === 0} onClick={() => go(current - 1)}>
          Back
        </button>
        <button type="button" aria-disabled={current === last} onClick={() => go(current + 1)}>
          Next
        </button>
        <span class="position">{`Step ${moment.number} of ${trace.steps.length}`}</span>
        <span class="keys">
          <kbd>↑</kbd> <kbd>↓</kbd> <kbd>Home</kbd> <kbd>End</kbd>
        </span>
        <a href={linkTo(name, { card, step: moment.number })}>Link to this step</a>
      </div>
      <Lanes story={story} current={current} onPick={go} list={list} />
      <div class="detail">
        <Narration story={story} current={current} />
        <SourcePane moment={moment} positions={story.positionsAfter(current)} />
        <Values story={story} current={current} />
      </div>
    </section>
  );
}
