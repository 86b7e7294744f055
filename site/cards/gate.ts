// Why a run failed where no gating card is violated: under --require-all, --require-holds or --strict-coverage.
import type { RunHead } from "./artifact";
import { place } from "./words";

export interface Objection {
  text: string;
  /** The one at fault, if any is. */
  card?: string;
}

// As verdicts/gate.cpp words them.
const NEVER_RAN = "a write or a handler never ran";
const VACUOUS = "a property is vacuous";

/** A violated gating card speaks for itself, and is left out. */
export function objectionsTo({ gate, cards, coverage }: RunHead): Objection[] {
  const cardsByReason = new Map(cards.map((card) => [`${card.name} is ${card.verdict}`, card]));
  return (gate?.reasons ?? []).flatMap((reason): Objection[] => {
    if (reason === VACUOUS) return coverage.vacuous.map((card) => ({ text: `${card} is vacuous`, card }));
    if (reason === NEVER_RAN) {
      return coverage.neverRun.map(({ handler, cell, at }) => ({
        text: `${handler ?? `the write of ${cell}`} at ${place(at)} never ran`,
      }));
    }
    const card = cardsByReason.get(reason);
    return card?.gates && card.verdict === "violated" ? [] : [{ text: reason, card: card?.name }];
  });
}

export function blamedCards(run: RunHead): Set<string> {
  return new Set(objectionsTo(run).flatMap(({ card }) => card ?? []));
}
