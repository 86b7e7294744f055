import { useLayoutEffect, useMemo, useState } from "preact/hooks";
import type { Card, Run } from "./artifact";
import { MissingCard } from "./broken-link";
import { GroupView } from "./card";
import { ReportContext, type StepEvent, useArtifact, useReport } from "./context";
import { CoverageView } from "./coverage";
import { Disclosure } from "./disclosure";
import { blamedCards } from "./gate";
import { type Group, groupCards, isProminent } from "./groups";
import { linkTo, useTarget } from "./links";
import { Listings } from "./listing";
import { Mutants } from "./mutants";
import { CheckedSources, Objections, OutcomeBadge, outcomeOf } from "./outcome";
import { Scope } from "./scope";
import { Tally } from "./verdict";
import { counted } from "./words";

const MAX_OPEN_TRACES = 3;
const MAX_UNFILTERED_CARDS = 20;

function Header({ groups }: { groups: Group[] }) {
  const artifact = useArtifact();
  const { listings, name, target } = useReport();
  return (
    <header class="run">
      <div class="title">
        <h2>{artifact.spec}</h2>
        <OutcomeBadge run={artifact} />
        <CheckedSources run={artifact} />
        <Tally groups={groups} />
      </div>
      <p>{outcomeOf(artifact).meaning}</p>
      <Objections run={artifact} link={(to) => linkTo(name, to)} class="notice violated" />
      {artifact.mutants && <Mutants mutants={artifact.mutants} />}
      <MissingCard target={target} cards={artifact.cards.map((card) => card.name)} />
      {listings.changed.length > 0 && (
        <p class="notice inconclusive">
          <b>Out of date.</b> Changed since the run: {listings.changed.join(", ")}. Check again before you rely on these
          cards.
        </p>
      )}
      {listings.missing.length > 0 && (
        <p class="notice inconclusive">
          <b>Perhaps out of date.</b> Not found: {listings.missing.join(", ")}.
        </p>
      )}
    </header>
  );
}

function matches({ card, stale, standing }: Group, filter: string): boolean {
  const words = `${standing} ${(stale ?? card).verdict} ${(stale ?? card).name}`.toLowerCase();
  return filter
    .toLowerCase()
    .split(" ")
    .every((term) => words.includes(term));
}

/** With `brief`, what is not about the properties starts folded. */
function Body({ groups, brief }: { groups: Group<Card>[]; brief: boolean }) {
  const { target } = useReport();
  const [filter, setFilter] = useState("");
  const opened = groups
    .filter(({ card, stale, standing }) => standing === "violated" && (card.trace || stale?.trace))
    .slice(0, MAX_OPEN_TRACES);
  // The filter may hide the card that a link is to.
  useLayoutEffect(() => {
    if (target) setFilter("");
  }, [target]);
  const shown = groups.filter((group) => matches(group, filter));
  const section = (title: string, members: Group<Card>[]) =>
    members.length > 0 && (
      <section key={title} aria-label={title}>
        <h2 class="section">{title}</h2>
        {members.map((group) => (
          <GroupView key={group.card.name} group={group} opensTrace={opened.includes(group)} />
        ))}
      </section>
    );
  const prominent = shown.filter(isProminent);
  const others = shown.filter((group) => !isProminent(group));
  const rest = (
    <>
      {section("Built-in checks", others)}
      <CoverageView />
      <Footer />
    </>
  );
  const wanted = others.some(({ card }) => card.name === target?.card) && target;
  return (
    <>
      {(groups.length > MAX_UNFILTERED_CARDS || filter) && (
        <input
          type="search"
          aria-label="Filter the cards"
          placeholder="Filter by name or verdict"
          value={filter}
          onInput={(event) => setFilter(event.currentTarget.value)}
        />
      )}
      {shown.length === 0 && <p>No card matches.</p>}
      {section(prominent.some((group) => group.builtIn) ? "Properties and failed checks" : "Properties", prominent)}
      {brief ? (
        <Disclosure class="rest" summary="Built-in checks and coverage" opener={wanted}>
          {rest}
        </Disclosure>
      ) : (
        rest
      )}
    </>
  );
}

function Footer() {
  const { tool, backend, exploration } = useArtifact();
  const { states, transitions, interleavings } = exploration;
  return (
    <footer>
      <h2 class="section">This run</h2>
      <Scope />
      <p>
        {tool.name} {tool.version}, {backend} backend: {counted(states, "state")}, {counted(transitions, "transition")}
        {interleavings !== null && `, ${counted(interleavings, "interleaving")}`}.
      </p>
    </footer>
  );
}

interface Props {
  run: Run;
  name: string;
  brief: boolean;
  onStep: (event: StepEvent) => void;
}

export function Report({ run, name, brief, onStep }: Props) {
  const { artifact, sources } = run;
  const target = useTarget(name);
  const listings = useMemo(() => new Listings(sources), [sources]);
  const blamed = useMemo(() => blamedCards(artifact), [artifact]);
  const groups = useMemo(() => groupCards(artifact.cards, blamed), [artifact, blamed]);
  const staleness = { changed: listings.changed.length > 0, missing: listings.missing.length > 0 };
  return (
    <ReportContext.Provider value={{ artifact, blamed, listings, staleness, name, target, onStep }}>
      <Header groups={groups} />
      <Body groups={groups} brief={brief} />
    </ReportContext.Provider>
  );
}
