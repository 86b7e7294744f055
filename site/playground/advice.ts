// The checker's advice names options of the command, and the playground has none.
import type { Artifact } from "../cards/artifact";

const SENTENCE_WITH_OPTION = /(?<=^|\. )(?:Raise|Give|Name) [^.]*--[a-z][^.]*\./g;
const WITHIN_LIMITS =
  "The playground's limits are fixed: lower the instances, bound what grows with a riffle::constraint, or use riffle check.";

const withinLimits = (message: string) => message.replace(SENTENCE_WITH_OPTION, WITHIN_LIMITS);

/** Other reasons may quote the user's code, in which `--` is an operator. */
function reworded<Reason extends { code: string; message: string }>(reason: Reason): Reason {
  return reason.code === "budget" ? { ...reason, message: withinLimits(reason.message) } : reason;
}

export function withOwnAdvice(artifact: Artifact): Artifact {
  const cards = artifact.cards.map((card) => ({
    ...card,
    reason: reworded(card.reason),
    blockers: card.blockers?.map(reworded),
  }));
  return { ...artifact, cards };
}

export function errorWithOwnAdvice(error: string): string {
  return error
    .replace(/^riffle: .*$/gm, withinLimits)
    .replace(/^(riffle: .*several specs); pick one with --spec:/m, "$1, and the playground checks one. Keep one of:");
}
