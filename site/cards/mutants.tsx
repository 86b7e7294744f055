// What --mutate found: which broken safeguards the gate would catch.
import type { Mutant } from "./artifact";
import { Excerpt } from "./code";
import { Disclosure } from "./disclosure";
import { Badge } from "./verdict";
import { counted, place } from "./words";

const MAX_NAMED = 3;

/** By the safeguard, where a change is worded as "without the lock". */
function named(mutants: Mutant[]): string {
  const names = mutants
    .slice(0, MAX_NAMED)
    .map(({ change, at }) => `${change.replace(/^without /, "")} at ${place(at)}`);
  return names.join(", ") + (mutants.length > MAX_NAMED ? ` and ${mutants.length - MAX_NAMED} more` : "");
}

const missed = (mutants: Mutant[]) => mutants.filter(({ caught, undecided }) => !caught && !undecided);
const undecided = (mutants: Mutant[]) => mutants.filter(({ caught, undecided }) => !caught && undecided);
const caught = (mutants: Mutant[]) => mutants.filter(({ caught }) => caught);

export function tellMutants(mutants: Mutant[]): string {
  if (mutants.length === 0) return "The handlers reach no safeguard to take away.";
  const parts = [`This gate catches ${caught(mutants).length} of ${counted(mutants.length, "broken safeguard")}`];
  if (missed(mutants).length > 0) parts.push(`not ${named(missed(mutants))}`);
  if (undecided(mutants).length > 0) parts.push(`undecided: ${named(undecided(mutants))}`);
  return `${parts.join("; ")}.`;
}

function MutantView({ mutant: { change, at, caught, undecided, by } }: { mutant: Mutant }) {
  return (
    <li>
      {caught ? (
        <Badge standing="holds">caught</Badge>
      ) : (
        <Badge standing="inconclusive">{undecided ? "undecided" : "not caught"}</Badge>
      )}{" "}
      {change}
      {by.length > 0 && `, by ${by.join(", ")}`}
      <Excerpt label="At" at={at} />
    </li>
  );
}

export function Mutants({ mutants }: { mutants: Mutant[] }) {
  if (mutants.length === 0) return <p>{tellMutants(mutants)}</p>;
  return (
    <Disclosure class="panel mutants" summary={tellMutants(mutants)}>
      <ul>
        {[...missed(mutants), ...undecided(mutants), ...caught(mutants)].map((mutant) => (
          <MutantView mutant={mutant} />
        ))}
      </ul>
    </Disclosure>
  );
}
