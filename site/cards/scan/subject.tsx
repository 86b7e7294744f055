import { useMemo } from "preact/hooks";
import type { Card } from "../artifact";
import { MissingCard } from "../broken-link";
import { CardView } from "../card";
import { Excerpt } from "../code";
import { ReportContext, type StepEvent } from "../context";
import { Disclosure } from "../disclosure";
import { groupCards } from "../groups";
import { useTarget } from "../links";
import { Listings } from "../listing";
import { Assumptions, List } from "../scope";
import { Tally } from "../verdict";
import { place } from "../words";
import type { Finding, Subject, SubjectRun } from "./artifact";
import { FindingBadge, newFirst, StaleNotice, SubjectBadge, toneOf } from "./standing";

function FindingView({ finding, opensTrace }: { finding: Finding; opensTrace: boolean }) {
  const { id, at, message, doubt } = finding;
  const card: Card = {
    ...finding,
    name: finding.card,
    verdict: "violated",
    gates: true,
    declaredAt: at,
    reason: { code: "counterexample", message },
  };
  return (
    <div class={`group ${toneOf(finding)}`}>
      <CardView card={card} id={id} badge={<FindingBadge finding={finding} />} opensTrace={opensTrace}>
        {doubt && (
          <p class="reason">
            <b>Only possible:</b> {doubt}
          </p>
        )}
        <Excerpt label="At" at={at} />
      </CardView>
    </div>
  );
}

function Footer({ subject }: { subject: Subject }) {
  return (
    <footer>
      <h2 class="section">What was checked</h2>
      <dl class="scope">
        <dt>Entries</dt>
        <dd>
          <List items={subject.entries} />
        </dd>
        <dt>Assumptions</dt>
        <dd>
          <Assumptions assumptions={subject.assumptions} />
        </dd>
      </dl>
      <Disclosure class="panel spec" summary="Its spec">
        <pre>{subject.spec.text}</pre>
      </Disclosure>
    </footer>
  );
}

interface Props {
  run: SubjectRun;
  name: string;
  onStep: (event: StepEvent) => void;
}

export function SubjectReport({ run, name, onStep }: Props) {
  const { subject, findings, sources } = run;
  const target = useTarget(name);
  const listings = useMemo(() => new Listings(sources), [sources]);
  const groups = groupCards(subject.cards);
  return (
    <ReportContext.Provider value={{ listings, staleness: run, name, target, onStep }}>
      <header class="run">
        <div class="title">
          <h2>{subject.name}</h2>
          <SubjectBadge standing={subject.standing} />
          <Tally groups={groups} />
        </div>
        <p class="path">{place(subject.at)}</p>
        <StaleNotice {...run} />
        <MissingCard
          target={target}
          cards={[...findings.map(({ id }) => id), ...groups.map(({ card }) => card.name)]}
        />
      </header>
      {findings.length > 0 && (
        <section aria-label="Findings">
          <h2 class="section">Findings</h2>
          {newFirst(findings).map((finding, index) => (
            <FindingView key={finding.id} finding={finding} opensTrace={index === 0 && !target} />
          ))}
        </section>
      )}
      <section aria-label="Cards">
        <h2 class="section">Cards</h2>
        {groups.map(({ card, standing }) => (
          <div key={card.name} class={`group brief ${standing}`}>
            <CardView card={card} opensTrace={false} />
          </div>
        ))}
      </section>
      <Footer subject={subject} />
    </ReportContext.Provider>
  );
}
