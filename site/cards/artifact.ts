// The parts of docs/verdicts.schema.json that the pages use. Optional fields are absent from older artifacts.

export type Verdict = "holds" | "violated" | "inconclusive";

export interface Location {
  file: string;
  line: number;
  column: number;
}

export interface Step {
  op: number;
  handler: string;
  instance: number;
  primitive: string;
  thread?: string;
  cell?: string;
  at?: Location;
  before?: string;
  after?: string;
  note?: string;
  declared?: boolean;
  /** A library call's bookkeeping, which another step of that call stands for. */
  minor?: boolean;
  /** An access within a library's object, whose values are not the object's. */
  inside?: boolean;
  /** It misses its cell's latest write, which the step with the index `missed` has made. */
  lags?: boolean;
  missed?: number;
}

export interface Trace {
  loopStart: number | null;
  steps: Step[];
  staleRead?: { read: number; overtakenBy: number; usedBy: number };
}

export interface CardHead {
  name: string;
  verdict: Verdict;
  gates: boolean;
}

/** One of the things that keep a card from being decided. */
export interface Blocker {
  code: string;
  message: string;
  at?: Location;
  /** That settles it, if one can. */
  specLine?: string;
}

export interface Card extends CardHead {
  declaredAt: Location;
  reason: { code: string; message: string; at?: Location; subject?: { kind: string; name: string } };
  blockers?: Blocker[];
  assumed?: string[];
  claim?: string;
  hint?: { message: string; checked: boolean };
  trace?: Trace;
}

export interface Transition {
  from: string;
  to: string;
  legal: boolean;
}

export interface EnumCell {
  name: string;
  values: string[];
  initial: string[];
  neverReached: string[];
  transitions: Transition[];
}

export interface Coverage {
  neverRun: { at: Location; handler?: string; cell?: string }[];
  vacuous: string[];
  warnings?: { kind: string; message: string; at: Location }[];
  lowerBounds?: boolean;
  handlers?: { name: string; operations: { action: string; ran: number; at?: Location }[] }[];
  cells?: EnumCell[];
}

/** Under the options of that run. */
export interface Gate {
  passed: boolean;
  reasons: string[];
}

/** The model with one safeguard taken away. */
export interface Mutant {
  change: string;
  at: Location;
  caught: boolean;
  by: string[];
  undecided?: boolean;
}

export interface Artifact {
  schemaVersion: number;
  tool: { name: string; version: string };
  spec: string;
  outcome: string;
  backend: string;
  modelBinding: string;
  bound: {
    maxOps: number | null;
    instances: Record<string, number>;
    requests: number | null;
    workers: number | null;
    objects: Record<string, number>;
    raised?: { objects: Record<string, number>; keys: number };
    constraints?: string[];
  };
  exploration: {
    states: number;
    transitions: number;
    heldBack?: number;
    interleavings: number | null;
    boundedBy: string;
  };
  gate?: Gate;
  command?: { spec: string; sources: string[]; buildDirectory?: string };
  inputs: { path: string; sha256: string }[];
  assumptions: string[];
  cards: Card[];
  coverage: Coverage;
  mutants?: Mutant[];
}

/** How a file compares with the one that was checked. Only one that is the same has its text. */
export interface Source {
  state: "same" | "changed" | "missing";
  text?: string;
}

/** Whether any file is no longer the one that was checked. */
export interface Staleness {
  changed: boolean;
  missing: boolean;
}

/** What <riffle-cards> shows of a check. */
export interface Run {
  artifact: Artifact;
  sources: Record<string, Source>;
}

/** As much of an artifact as says how its run ended. */
export interface RunHead extends Pick<Artifact, "spec" | "outcome" | "gate" | "command" | "mutants"> {
  cards: CardHead[];
  coverage: Pick<Coverage, "neverRun" | "vacuous">;
}

/** One row of the overview. */
export interface Summary extends RunHead, Staleness {
  page: string;
  file: string;
}
