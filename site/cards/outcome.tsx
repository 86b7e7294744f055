// How a run ended. A gate that failed outweighs whatever the cards add up to.
import type { RunHead } from "./artifact";
import { objectionsTo } from "./gate";
import type { Standing } from "./groups";
import type { Target } from "./links";
import { Badge } from "./verdict";

const MAX_OBJECTIONS = 5;

const OUTCOMES = new Map<string, { standing: Standing; meaning: string }>([
  ["clean", { standing: "holds", meaning: "Every gating card holds, within the bound and the assumptions." }],
  ["counterexample", { standing: "violated", meaning: "A gating card is violated." }],
  ["inconclusive", { standing: "inconclusive", meaning: "A gating card is inconclusive, and proves nothing." }],
  ["timed-out", { standing: "inconclusive", meaning: "A budget ran out before the search ended." }],
  ["exploration-only", { standing: "inconclusive", meaning: "The spec declares no property." }],
]);

export function outcomeOf({ outcome, gate }: RunHead): { word: string; standing: Standing; meaning: string } {
  const { standing, meaning } = OUTCOMES.get(outcome) ?? { standing: "inconclusive", meaning: "" };
  if (gate?.passed === false && standing !== "violated") return { word: "gate fails", standing: "violated", meaning };
  return { word: outcome, standing, meaning };
}

export function OutcomeBadge({ run }: { run: RunHead }) {
  const { word, standing } = outcomeOf(run);
  return <Badge standing={standing}>{word}</Badge>;
}

interface ObjectionsProps {
  run: RunHead;
  link: (to: Target) => string;
  class?: string;
}

export function Objections({ run, link, class: name = "" }: ObjectionsProps) {
  const objections = objectionsTo(run);
  if (objections.length === 0) return null;
  return (
    <p class={`objections ${name}`}>
      <b>The gate fails:</b>{" "}
      {objections.slice(0, MAX_OBJECTIONS).map(({ text, card }, index) => (
        <>
          {index > 0 && "; "}
          {card === undefined ? text : <a href={link({ card })}>{text}</a>}
        </>
      ))}
      {objections.length > MAX_OBJECTIONS && `; and ${objections.length - MAX_OBJECTIONS} more`}.
    </p>
  );
}

/** What tells two runs of one spec apart. */
export function CheckedSources({ run: { command } }: { run: RunHead }) {
  const sources = command?.sources.join(" ") || command?.buildDirectory;
  return sources ? (
    <span class="path checked" title={sources}>
      {sources}
    </span>
  ) : null;
}
