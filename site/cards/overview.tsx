import type { Summary } from "./artifact";
import { blamedCards } from "./gate";
import { type Group, groupCards, STANDINGS } from "./groups";
import { fragmentOf, type Target } from "./links";
import { tellMutants } from "./mutants";
import { CheckedSources, Objections, OutcomeBadge, outcomeOf } from "./outcome";
import { Badge, Freshness, Tally } from "./verdict";
import { counted } from "./words";

const MAX_CARDS_LISTED = 3;

function CardLink({ group: { card, stale, standing }, link }: { group: Group; link: (to: Target) => string }) {
  const { name } = stale?.verdict === standing ? stale : card;
  return (
    <li>
      <Badge standing={standing} />
      <a href={link({ card: card.name })}>{name}</a>
    </li>
  );
}

/** Violated gating cards, and inconclusive properties that the gate's reasons do not name. */
function needsListing({ standing, tone, builtIn }: Group): boolean {
  return standing === "violated" || (tone === "inconclusive" && !builtIn);
}

function SpecSummary({ summary, hasNamesake }: { summary: Summary; hasNamesake: boolean }) {
  const groups = groupCards(summary.cards, blamedCards(summary));
  const listed = groups.filter(needsListing);
  const link = (to: Target) => summary.page + fragmentOf(summary.spec, to);
  return (
    <article class={`group summary ${outcomeOf(summary).standing}`} aria-label={summary.spec}>
      <div class="title">
        <h2>
          <a href={summary.page}>{summary.spec}</a>
        </h2>
        <OutcomeBadge run={summary} />
        {hasNamesake && (
          <>
            <CheckedSources run={summary} />
            <span class="path flag">{summary.file}</span>
          </>
        )}
        <Freshness changed={summary.changed} missing={summary.missing} />
        <Tally groups={groups} />
      </div>
      {listed.length > 0 && (
        <ul class="listed">
          {listed.slice(0, MAX_CARDS_LISTED).map((group) => (
            <CardLink group={group} link={link} />
          ))}
          {listed.length > MAX_CARDS_LISTED && <li>and {listed.length - MAX_CARDS_LISTED} more</li>}
        </ul>
      )}
      <Objections run={summary} link={link} />
      {summary.mutants && <p>{tellMutants(summary.mutants)}</p>}
    </article>
  );
}

export function Overview({ summaries }: { summaries: Summary[] }) {
  const rank = (summary: Summary) => STANDINGS.indexOf(outcomeOf(summary).standing);
  const countOf = (standing: string) => summaries.filter((one) => outcomeOf(one).standing === standing).length;
  const failing = countOf("violated");
  const hasNamesake = (summary: Summary) => summaries.some((other) => other !== summary && other.spec === summary.spec);
  return (
    <>
      <header class="run">
        <div class="title">
          <h2>Verdicts</h2>
        </div>
        <p>
          {countOf("holds")} of {counted(summaries.length, "spec")} clean{failing > 0 && `, ${failing} failing`}.
        </p>
      </header>
      {[...summaries]
        .sort((one, other) => rank(one) - rank(other))
        .map((summary) => (
          <SpecSummary summary={summary} hasNamesake={hasNamesake(summary)} />
        ))}
    </>
  );
}
