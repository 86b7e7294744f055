// A library's object is many places in memory, which a trace calls by the object's one name. Their values mean
// nothing in the user's code, and must not pass for the object's.
import type { Step, Trace } from "../artifact";

const placeOf = ({ handler, instance, thread, at }: Step) => JSON.stringify([handler, instance, thread, at]);

/** Each has the steps that one thread takes in a row, at one place in the source. */
function statementsOf(steps: Step[]): Step[][] {
  const statements: Step[][] = [];
  for (const step of steps) {
    const last = statements.at(-1);
    if (last?.[0] && placeOf(last[0]) === placeOf(step)) last.push(step);
    else statements.push([step]);
  }
  return statements;
}

/** Those that a declared cell has, and those whose value changes within a statement that does not write it. */
function sharedNames(statements: Step[][]): Set<string | undefined> {
  const names = new Set<string | undefined>();
  for (const statement of statements) {
    const values = new Map<string | undefined, string | undefined>();
    for (const { cell, before, after, declared } of statement) {
      if (before === undefined) continue;
      if (declared || (values.has(cell) && values.get(cell) !== before)) names.add(cell);
      values.set(cell, after);
    }
  }
  return names;
}

export interface Internals {
  /** The accesses to the insides of a library's objects. */
  inside: Set<Step>;
  /** Those of them for which another step of their statement can stand. */
  folded: Set<Step>;
}

export function internalsOf({ steps, staleRead, loopStart }: Trace): Internals {
  const statements = statementsOf(steps);
  const shared = sharedNames(statements);
  const inside = new Set(steps.filter((step) => !step.declared && step.before !== undefined && shared.has(step.cell)));
  // The last two may be the accesses that race.
  const needed = new Set([...Object.values(staleRead ?? {}), loopStart ?? -1, -2, -1].map((index) => steps.at(index)));
  const folded = new Set<Step>();
  for (const statement of statements) {
    const shown = statement.filter(({ minor }) => !minor);
    const telling =
      shown.find((step) => !inside.has(step)) ?? shown.find(({ before, after }) => before !== after) ?? shown[0];
    for (const step of shown) {
      if (inside.has(step) && step !== telling && !needed.has(step)) folded.add(step);
    }
  }
  return { inside, folded };
}
