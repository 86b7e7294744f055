import type { Summary } from "./artifact";
import { type Group, groupCards, isProminent, STANDINGS } from "./groups";
import { linkTo } from "./links";
import { Badge, Freshness, outcomeOf, Tally } from "./verdict";
import { counted } from "./words";

const MAX_CARDS_LISTED = 8;

function CardLink({ summary, group: { card, stale, standing } }: { summary: Summary; group: Group }) {
  const { name } = stale?.verdict === standing ? stale : card;
  return (
    <li>
      <Badge standing={standing} />
      <a href={summary.page + linkTo(summary.spec, { card: card.name })}>{name}</a>
    </li>
  );
}

function SpecSummary({ summary, showsFile }: { summary: Summary; showsFile: boolean }) {
  const groups = groupCards(summary.cards);
  const listed = groups.filter(isProminent);
  const { standing } = outcomeOf(summary.outcome);
  return (
    <article class={`group summary ${standing}`} aria-label={summary.spec}>
      <div class="title">
        <h2>
          <a href={summary.page}>{summary.spec}</a>
        </h2>
        {showsFile && <span class="path">{summary.file}</span>}
        <Badge standing={standing}>{summary.outcome}</Badge>
        <Freshness changed={summary.changed} missing={summary.missing} />
        <Tally groups={groups} />
      </div>
      <ul class="listed">
        {listed.slice(0, MAX_CARDS_LISTED).map((group) => (
          <CardLink summary={summary} group={group} />
        ))}
        {listed.length > MAX_CARDS_LISTED && <li>and {listed.length - MAX_CARDS_LISTED} more</li>}
      </ul>
    </article>
  );
}

export function Overview({ summaries }: { summaries: Summary[] }) {
  const rank = (summary: Summary) => STANDINGS.indexOf(outcomeOf(summary.outcome).standing);
  const clean = summaries.filter((summary) => summary.outcome === "clean").length;
  const hasNamesake = (summary: Summary) => summaries.some((other) => other !== summary && other.spec === summary.spec);
  return (
    <>
      <header class="run">
        <div class="title">
          <h2>Verdicts</h2>
        </div>
        <p>
          {clean} of {counted(summaries.length, "spec")} clean.
        </p>
      </header>
      {[...summaries]
        .sort((one, other) => rank(one) - rank(other))
        .map((summary) => (
          <SpecSummary summary={summary} showsFile={hasNamesake(summary)} />
        ))}
    </>
  );
}
