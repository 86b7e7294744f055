// Verdicts as a word, a shape and a colour together.
import type { ComponentChildren } from "preact";
import type { Staleness } from "./artifact";
import { type Group, STANDINGS, type Standing } from "./groups";

const SHAPES: Record<Standing, string> = {
  holds: "M3 8.5l3.3 3.3L13 4.5",
  violated: "M4 4l8 8M12 4l-8 8",
  inconclusive: "M5.2 5.6a2.9 2.9 0 1 1 4.2 2.6c-.9.5-1.4 1-1.4 1.9M8 13.4v.1",
  advisory: "M8 3v6M8 12.8v.1",
};

export function Badge({ standing, children }: { standing: Standing; children?: ComponentChildren }) {
  return (
    <span class={`badge ${standing}`}>
      <svg viewBox="0 0 16 16" aria-hidden="true">
        <path d={SHAPES[standing]} />
      </svg>
      {children ?? standing}
    </span>
  );
}

export function Tally({ groups }: { groups: Group[] }) {
  return (
    <ul class="tally" aria-label="Cards by verdict">
      {STANDINGS.map((standing) => {
        const count = groups.filter((group) => group.standing === standing).length;
        const word = standing === "holds" && count !== 1 ? "hold" : standing;
        return count > 0 && <li class={standing}>{`${count} ${word}`}</li>;
      })}
    </ul>
  );
}

/** Says so if the cards may not be about today's sources. */
export function Freshness({ changed, missing }: Staleness) {
  if (!changed && !missing) return null;
  return <span class="flag inconclusive">{changed ? "sources changed since the run" : "sources not found"}</span>;
}
