// The guided steps. Whether one is done is read from the checker's artifact, so any edit that works will do.
import domain from "../../fixtures/door/door.hpp";
import forced from "../../fixtures/door/forced.cpp";
import guarded from "../../fixtures/door/guarded.cpp";
import type { Artifact } from "../cards/artifact";
import fixed from "./door/fixed.cpp";
import spec from "./door/spec.cpp";
import { FILE_NAMES, type Files } from "./files";
import {
  holds,
  isViolated,
  keepsTheRule,
  lacksTheDeclaration,
  lacksTheFunction,
  movesTheDoor,
  passes,
  type Requirement,
  reachesTheStaleWrite,
} from "./requirements";

export interface Lesson {
  title: string;
  /** Text between backticks is code. */
  task: string;
  moral: string;
  /** The files with which it is done. */
  solution: Files;
  /** Whether reaching the solution from the lesson before takes an edit. */
  edits: boolean;
  /** The first that is not met says what is missing. */
  requires: Requirement[];
  /** Whether the user's code is past what this step shows. The cards of `solution` then stand in for its own. */
  isPast?: (artifact: Artifact) => boolean;
}

const allHandlersWork = movesTheDoor("unlock_door", "open_door", "force_open");
const otherHandlersWork = movesTheDoor("unlock_door", "open_door");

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
    requires: [keepsTheRule, isViolated],
  },
  {
    title: "Guard it",
    task: "Make `force_open` ask `can_move` before it writes, as the other handlers do. Then check again.",
    moral:
      "The logic is right now, so `only-legal-moves` holds. Without a lock, though, a `stale-read:` card stands beside it.",
    solution: files(guarded),
    edits: true,
    requires: [keepsTheRule, holds, allHandlersWork],
  },
  {
    title: "Meet the stale read",
    task: "The guard is true when it is read, and false when it is used. Step through the `stale-read:` trace, with Next or the arrow keys, to the write that acts on the old value.",
    moral: "Two handlers saw `Closed`, and both opened the door. The cell is atomic, so a race detector sees nothing.",
    solution: files(guarded),
    edits: false,
    requires: [reachesTheStaleWrite],
    isPast: (artifact) => artifact.outcome === "clean",
  },
  {
    title: "Fix it",
    task: "Make the test and the write one step, with `compare_exchange_strong` or a mutex.",
    moral: "The property holds in every interleaving, and no stale read stands beside it.",
    solution: files(fixed),
    edits: true,
    requires: [keepsTheRule, holds, passes, allHandlersWork],
  },
  {
    title: "Delete a handler",
    task: "Delete the function `force_open` from the handlers, and leave the spec as it is.",
    moral: "The card is inconclusive, not green: the spec names a handler that the code lacks.",
    solution: files(withoutForceOpen(fixed)),
    edits: true,
    requires: [keepsTheRule, lacksTheFunction("force_open"), otherHandlersWork],
  },
  {
    title: "Delete its declaration",
    task: "Now delete the line that declares `force_open` from the spec.",
    moral: "Code and spec agree again, so the card holds. From here on, the editors are yours.",
    solution: files(withoutForceOpen(fixed), withoutForceOpen(spec)),
    edits: true,
    requires: [keepsTheRule, lacksTheDeclaration("force_open"), holds, passes, otherHandlersWork],
  },
];

export const hasOwnEdits = (files: Files) =>
  FILE_NAMES.some((name) => LESSONS.every(({ solution }) => solution[name] !== files[name]));
