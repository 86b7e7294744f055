// What the viewer works out from a trace's steps.
import type { EnumCell, Step, Trace } from "../artifact";
import { shortNames } from "../words";

export interface Lane {
  /** A, B, ...: the lane's name where there is no room for more. */
  letter: string;
  /** "redeem", and "[0] task 1": together they are the label. */
  name: string;
  suffix: string;
  label: string;
  fullLabel: string;
  /** The class that gives it its colour. */
  hue: string;
}

export interface Mark {
  kind: "stale" | "overtakes" | "fault";
  tag: string;
  explanation: string;
}

export interface Moment {
  step: Step;
  /** Its place in the trace, from 1. Minor steps count, though they are no moments. */
  number: number;
  lane: Lane;
  column: number;
  /** "write front_door" */
  action: string;
  /** "Closed → Open" */
  effect: string;
  marks: Mark[];
}

/** From a write to a later step that misses it, as indexes of moments. */
export interface Lag {
  write: number;
  step: number;
}

export interface CellValue {
  cell: string;
  value: string;
  /** The value before, if this very step wrote the cell. */
  was: string | undefined;
}

const HUES = 6;
const WRITING = new Set(["write", "read-modify-write", "compare-exchange", "call"]);
const AT_REST = new Set(["end", "exit", "blocked"]);

const MARKS = new Map<string, Mark>([
  ["free", { kind: "overtakes", tag: "freed", explanation: "Nothing may use this memory from here on." }],
  ["destroy", { kind: "overtakes", tag: "dies", explanation: "Its life ends here." }],
  [
    "invalidate",
    {
      kind: "overtakes",
      tag: "invalidates",
      explanation: "Iterators, references and pointers into it become invalid.",
    },
  ],
  ["blocked", { kind: "fault", tag: "stuck", explanation: "It never gets past this." }],
  ["fail", { kind: "fault", tag: "fails", explanation: "The run fails here." }],
]);

const writes = (step: Step) => WRITING.has(step.primitive);

function letterOf(column: number): string {
  return (column < 26 ? "" : letterOf(Math.floor(column / 26) - 1)) + String.fromCharCode(65 + (column % 26));
}

function effectOf(step: Step): string {
  const values = writes(step) && step.before !== undefined ? `${step.before} → ${step.after}` : step.after;
  return values && step.note ? `${values} (${step.note})` : (values ?? step.note ?? "");
}

export class Story {
  readonly lanes: Lane[] = [];
  readonly moments: Moment[];
  /** With the illegal moves of this trace alone, so that they stand out. */
  readonly enumCells: EnumCell[];
  /** As indexes of moments. Present only if the trace has the steps that it names. */
  readonly stale: { read: number; usedBy: number; column: number } | undefined;
  readonly lags: Lag[];
  /** The index of the moment from which a run that never ends repeats, or at which it has come to rest. */
  readonly cycle: { start: number; rests: boolean } | undefined;

  constructor(
    readonly trace: Trace,
    enumCells: EnumCell[],
  ) {
    const handlers = shortNames(trace.steps.map((step) => step.handler));
    const cells = shortNames(trace.steps.flatMap((step) => step.cell ?? []));
    const columns = new Map<string, number>();
    this.moments = trace.steps.flatMap((told, index) => {
      if (told.minor) return [];
      const step = told.inside ? { ...told, before: undefined, after: undefined } : told;
      const suffix = `[${step.instance}]${step.thread ? ` ${step.thread}` : ""}`;
      const name = handlers.get(step.handler) ?? step.handler;
      const fullLabel = step.handler + suffix;
      const column = columns.get(fullLabel) ?? columns.size;
      columns.set(fullLabel, column);
      this.lanes[column] ??= {
        letter: letterOf(column),
        name,
        suffix,
        label: name + suffix,
        fullLabel,
        hue: `hue-${column % HUES}`,
      };
      const verb = step.primitive + (told.inside ? " inside" : step.primitive === "blocked" ? " on" : "");
      const action = step.cell ? `${verb} ${cells.get(step.cell)}` : step.primitive;
      const mark = MARKS.get(step.primitive);
      const marks = mark ? [mark] : [];
      return { step, number: index + 1, lane: this.lanes[column], column, action, effect: effectOf(step), marks };
    });
    this.stale = this.markStaleRead();
    this.lags = this.markLags();
    this.cycle = this.findCycle();
    this.enumCells = enumCells.map((cell) => this.markIllegalMoves(cell));
  }

  private findCycle() {
    const { loopStart, steps } = this.trace;
    if (loopStart === null) return undefined;
    const start = this.moments.filter(({ number }) => number <= loopStart).length;
    return { start, rests: steps.slice(loopStart).every(({ primitive }) => AT_REST.has(primitive)) };
  }

  private markStaleRead() {
    if (!this.trace.staleRead) return undefined;
    const { read, overtakenBy, usedBy } = this.trace.staleRead;
    const [reading, other, using] = [read, overtakenBy, usedBy].map((index) =>
      this.moments.find(({ number }) => number === index + 1),
    );
    if (!reading || !other || !using) return undefined;
    const { cell, before, after } = reading.step;
    // What serializable calls stale may also be a call's own write.
    const wrote = reading.step.primitive === "write";
    const value = wrote ? after : before;
    const seen = value === undefined ? cell : `${cell} as ${value}`;
    reading.marks.push({
      kind: "stale",
      tag: wrote ? "overwritten" : "stale read",
      explanation: `This value decides step ${usedBy + 1}, but step ${overtakenBy + 1} comes between.`,
    });
    other.marks.push({
      kind: "overtakes",
      tag: "comes between",
      explanation: `${reading.lane.label} has ${wrote ? "written" : "read"} ${seen}, and has not acted on it yet.`,
    });
    using.marks.push({
      kind: "stale",
      tag: `uses step ${read + 1}`,
      explanation: `It still relies on step ${read + 1}, which ${wrote ? "wrote" : "read"} ${seen}.`,
    });
    return { read: this.moments.indexOf(reading), usedBy: this.moments.indexOf(using), column: reading.column };
  }

  private markLags(): Lag[] {
    const indexes = new Map(this.moments.map(({ number }, index) => [number - 1, index]));
    return this.moments.flatMap(({ step: { lags, missed }, marks }, step) => {
      if (!lags) return [];
      const explanation = "The memory orders let it miss the latest write.";
      marks.push({ kind: "stale", tag: missed === undefined ? "lags" : `misses step ${missed + 1}`, explanation });
      const write = missed === undefined ? undefined : indexes.get(missed);
      return write === undefined ? [] : [{ write, step }];
    });
  }

  private markIllegalMoves(cell: EnumCell): EnumCell {
    const moves = this.moments.filter(({ step }) => step.cell === cell.name && writes(step));
    const transitions = cell.transitions.filter(({ from, to, legal }) => {
      if (legal) return true;
      const offenders = moves.filter(({ step }) => step.before === from && step.after === to);
      const explanation = `The spec forbids the move from ${from} to ${to}.`;
      for (const { marks } of offenders) marks.push({ kind: "fault", tag: "illegal", explanation });
      return offenders.length > 0;
    });
    return { ...cell, transitions };
  }

  /** After a step. A cell that is first touched later has the value that it is then found with. */
  valuesAfter(current: number): CellValue[] {
    const values = new Map<string, CellValue>();
    this.moments.forEach(({ step }, index) => {
      const { cell, before, after } = step;
      if (cell === undefined || before === undefined || step.lags) return;
      if (index <= current) {
        values.set(cell, { cell, value: after ?? before, was: index === current && writes(step) ? before : undefined });
      } else if (!values.has(cell)) {
        values.set(cell, { cell, value: before, was: undefined });
      }
    });
    return [...values.values()];
  }

  /** Each lane's latest step with a place in the source, up to and including this one. */
  positionsAfter(current: number): Moment[] {
    const latest = new Map<Lane, Moment>();
    for (const moment of this.moments.slice(0, current + 1)) {
      if (moment.step.at) latest.set(moment.lane, moment);
    }
    return [...latest.values()];
  }
}
