// The guided steps. Whether one is done is read from the checker's cards, so any edit that works will do.
import domain from "../../fixtures/door/door.hpp";
import forced from "../../fixtures/door/forced.cpp";
import guarded from "../../fixtures/door/guarded.cpp";
import type { Artifact } from "../cards/artifact";
import type { StepEvent } from "../cards/context";
import fixed from "./door/fixed.cpp";
import spec from "./door/spec.cpp";
import type { Files } from "./files";

export interface Lesson {
  title: string;
  /** Text between backticks is code. */
  task: string;
  moral: string;
  /** The files with which it is done. */
  solution: Files;
  /** Whether reaching the solution from the lesson before takes an edit. */
  edits: boolean;
  isDone: (artifact: Artifact, stepped: StepEvent | undefined) => boolean;
}

const PROPERTY = "only-legal-moves";
const STALE = `stale-read:${PROPERTY}`;

const card = (artifact: Artifact, name: string) => artifact.cards.find((one) => one.name === name);
const declaresForceOpen = (artifact: Artifact) =>
  Object.keys(artifact.bound.instances).some((name) => name.endsWith("force_open"));
const holds = (artifact: Artifact) =>
  card(artifact, PROPERTY)?.verdict === "holds" && !artifact.coverage.vacuous.includes(PROPERTY);
const passes = (artifact: Artifact) => artifact.outcome === "clean" && holds(artifact);

const withoutForceOpen = (text: string) => text.replace(/^.*force_open.*\n\n?/m, "");
const files = (handlers: string, specText = spec): Files => ({
  "door.hpp": domain,
  "handlers.cpp": handlers,
  "spec.cpp": specText,
});

export const FIRST_FILES = files(forced);

export const LESSONS: Lesson[] = [
  {
    title: "See the bug",
    task: "A door goes from `Locked` to `Closed` to `Open`, and the spec allows no other move. Three handlers run at once. Press Check.",
    moral: "`force_open` opens a door that is still locked. The trace shows the write, and its line.",
    solution: FIRST_FILES,
    edits: false,
    isDone: (artifact) => card(artifact, PROPERTY)?.verdict === "violated",
  },
  {
    title: "Guard it",
    task: "Make `force_open` ask `can_move` before it writes, as the other handlers do. Then check again.",
    moral: "The logic is right now, so `only-legal-moves` holds. Look at what stands beside it, though.",
    solution: files(guarded),
    edits: true,
    isDone: holds,
  },
  {
    title: "Meet the stale read",
    task: "The guard is true when it is read, and false when it is used. Step through the `stale-read:` trace, with Next or the arrow keys, to the write that acts on the old value.",
    moral: "Two handlers saw `Closed`, and both opened the door. The cell is atomic, so a race detector sees nothing.",
    solution: files(guarded),
    edits: false,
    isDone: (artifact, stepped) =>
      stepped?.card === STALE && stepped.step - 1 === card(artifact, STALE)?.trace?.staleRead?.usedBy,
  },
  {
    title: "Fix it",
    task: "Make the test and the write one step, with `compare_exchange_strong` or a mutex.",
    moral: "The property holds in every interleaving, and no stale read stands beside it.",
    solution: files(fixed),
    edits: true,
    isDone: passes,
  },
  {
    title: "Delete a handler",
    task: "Delete the function `force_open` from the handlers, and leave the spec as it is.",
    moral: "The card is inconclusive, not green: the spec names a handler that the code lacks.",
    solution: files(withoutForceOpen(fixed)),
    edits: true,
    isDone: (artifact) => card(artifact, PROPERTY)?.reason.code === "unimplemented-operation",
  },
  {
    title: "Delete its declaration",
    task: "Now delete the line that declares `force_open` from the spec.",
    moral: "Code and spec agree again, so the card holds. From here on, the editors are yours.",
    solution: files(withoutForceOpen(fixed), withoutForceOpen(spec)),
    edits: true,
    isDone: (artifact) => passes(artifact) && !declaresForceOpen(artifact),
  },
];
