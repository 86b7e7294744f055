// A real artifact, made large by repeating its parts.
import assert from "node:assert/strict";
import type { Artifact, Step } from "../cards/artifact";

function firstTraced(artifact: Artifact) {
  const card = artifact.cards.find(({ trace }) => trace);
  assert.ok(card?.trace);
  return { ...card, trace: card.trace };
}

/** Each is violated, with a trace. */
export function withCards(artifact: Artifact, count: number): Artifact {
  const card = firstTraced(artifact);
  return { ...artifact, cards: Array.from({ length: count }, (_, index) => ({ ...card, name: `property-${index}` })) };
}

export function withSteps(artifact: Artifact, count: number): Artifact {
  const card = firstTraced(artifact);
  const steps = Array.from({ length: count }, (_, index) => card.trace.steps[index % card.trace.steps.length] as Step);
  return { ...artifact, cards: [{ ...card, trace: { ...card.trace, steps } }] };
}
