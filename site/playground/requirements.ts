// What the guided steps ask of a check. Each requirement gives what is missing, or nothing if it is met.
import domain from "../../fixtures/door/door.hpp";
import type { Artifact } from "../cards/artifact";
import type { StepEvent } from "../cards/context";
import spec from "./door/spec.cpp";
import type { Files } from "./files";

export interface Attempt {
  files: Files;
  artifact: Artifact;
  /** The steps of its traces that the user has gone to. */
  visited: StepEvent[];
}

/** Text between backticks is code. */
export type Requirement = (attempt: Attempt) => string | undefined;

const PROPERTY = "only-legal-moves";
const STALE = `stale-read:${PROPERTY}`;
const LEGAL_MOVES = ["`Locked` to `Closed`", "`Closed` to `Open`"];
const WRITE = /^(write|read-modify-write|compare-exchange) .*front_door$/;

const card = (artifact: Artifact, name: string) => artifact.cards.find((one) => one.name === name);
const handler = (artifact: Artifact, name: string) =>
  artifact.coverage.handlers?.find((one) => one.name.split("::").at(-1) === name);
const bare = (code: string) => code.replace(/\/\/.*|\/\*[\s\S]*?\*\/|\s/g, "");

const RULES = [
  [
    "door.hpp",
    "`can_move`",
    domain.slice(domain.indexOf("constexpr bool can_move"), domain.indexOf("}  // namespace")),
  ],
  ["spec.cpp", `the test of \`${PROPERTY}\``, spec.slice(spec.indexOf("riffle::step"), spec.lastIndexOf(","))],
] as const;

/** No card can tell a weaker rule from the right one once the code is right. */
export const keepsTheRule: Requirement = ({ files }) => {
  const [file, name] = RULES.find(([file, , text]) => !bare(files[file]).includes(bare(text))) ?? [];
  return file && `You have changed ${name} in \`${file}\`. Put it back: the door's rule stays as it is.`;
};

export const isViolated: Requirement = ({ artifact }) =>
  card(artifact, PROPERTY)?.verdict === "violated" ? undefined : "This code lacks the bug. Reset step brings it back.";

export const holds: Requirement = ({ artifact }) => {
  const verdict = card(artifact, PROPERTY)?.verdict;
  return verdict === "holds" ? undefined : `\`${PROPERTY}\` is ${verdict ?? "not in the spec"}.`;
};

export const passes: Requirement = ({ artifact }) => {
  const open = artifact.cards.find(({ gates, verdict }) => gates && verdict !== "holds");
  return open && `\`${open.name}\` is ${open.verdict}.`;
};

/** A door that stays shut breaks no rule. */
export const movesTheDoor =
  (...names: string[]): Requirement =>
  ({ artifact }) => {
    for (const name of names) {
      const operations = handler(artifact, name)?.operations;
      if (!operations) return `The spec no longer declares \`${name}\`.`;
      if (!operations.some(({ action, ran }) => ran > 0 && WRITE.test(action))) {
        return `\`${name}\` never moves the door, in any interleaving. It should, where \`can_move(from, to)\` allows it.`;
      }
    }
    const moves = artifact.coverage.cells?.flatMap(({ transitions }) => transitions) ?? [];
    const lacking = LEGAL_MOVES.find((move) => !moves.some(({ from, to }) => move === `\`${from}\` to \`${to}\``));
    return lacking && `The door never goes from ${lacking}.`;
  };

export const reachesTheStaleWrite: Requirement = ({ artifact, visited }) => {
  const usedBy = card(artifact, STALE)?.trace?.staleRead?.usedBy;
  if (usedBy === undefined) return "These cards have no stale read. Reset step loads code that has one.";
  const reached = visited.some(({ card, step }) => card === STALE && step > usedBy);
  return reached ? undefined : `Go on to step ${usedBy + 1} of the trace.`;
};

export const lacksTheFunction =
  (name: string): Requirement =>
  ({ artifact }) => {
    const reason = card(artifact, PROPERTY)?.reason;
    const gone = reason?.code === "unimplemented-operation" ? reason.subject?.name.split("::").at(-1) : undefined;
    if (gone) return gone === name ? undefined : `You have deleted \`${gone}\`. Put it back, and delete \`${name}\`.`;
    return handler(artifact, name)
      ? `\`${name}\` is still in the handlers.`
      : `The spec no longer declares \`${name}\`.`;
  };

export const lacksTheDeclaration =
  (name: string): Requirement =>
  ({ artifact }) =>
    handler(artifact, name) && `The spec still declares \`${name}\`.`;
