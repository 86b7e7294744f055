// A card and its `stale-read:` card are one result, wherever cards are shown or counted.
import type { CardHead, Verdict } from "./artifact";

const STALE_PREFIX = "stale-read:";

/** "advisory" is a card that does not hold and does not gate. */
export type Standing = Verdict | "advisory";
export const STANDINGS: Standing[] = ["violated", "inconclusive", "advisory", "holds"];

export interface Group<Card extends CardHead = CardHead> {
  card: Card;
  stale: Card | undefined;
  standing: Standing;
  /** Its colour and its rank: as if violated, where the run's options make it fail the gate. */
  tone: Standing;
  builtIn: boolean;
}

const BUILT_IN = /^(binding:|race-free:|(deadlock-free|assertions|memory-safe|data-race-free|causal-consistency)$)/;

function standingOf(card: CardHead): Standing {
  return card.gates || card.verdict === "holds" ? card.verdict : "advisory";
}

const rank = (standing: Standing) => STANDINGS.indexOf(standing);

/** The worst first, and otherwise in the artifact's order. */
export function groupCards<Card extends CardHead>(cards: Card[], blamed = new Set<string>()): Group<Card>[] {
  const byName = new Map(cards.map((card) => [card.name, card]));
  return cards
    .filter(({ name }) => !(name.startsWith(STALE_PREFIX) && byName.has(name.slice(STALE_PREFIX.length))))
    .map((card) => {
      const stale = byName.get(STALE_PREFIX + card.name);
      const worst = stale && rank(standingOf(stale)) < rank(standingOf(card)) ? stale : card;
      const standing = standingOf(worst);
      const tone = blamed.has(card.name) || (stale && blamed.has(stale.name)) ? "violated" : standing;
      return { card, stale, standing, tone, builtIn: BUILT_IN.test(card.name) };
    })
    .sort((one, other) => rank(one.tone) - rank(other.tone) || rank(one.standing) - rank(other.standing));
}

/** A property, or a built-in card that fails the gate. */
export function isProminent(group: Group): boolean {
  return !group.builtIn || group.tone === "violated";
}
