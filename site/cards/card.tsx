import type { ComponentChildren } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import type { Card } from "./artifact";
import { Blockers } from "./blockers";
import { MissingStep } from "./broken-link";
import { Excerpt } from "./code";
import { useReport } from "./context";
import { Disclosure } from "./disclosure";
import type { Group } from "./groups";
import { linkTo } from "./links";
import { List, Scope } from "./scope";
import { TraceViewer } from "./trace/viewer";
import { Badge, Freshness } from "./verdict";
import { counted } from "./words";

interface CardProps {
  card: Card;
  /** Whether a `stale-read:` card stands beside it. */
  undermined?: boolean;
  showsDeclaration?: boolean;
  opensTrace: boolean;
  /** What links call it, where its name is not its alone. */
  id?: string;
  /** In place of the verdict's. */
  badge?: ComponentChildren;
  /** Goes under its message. */
  children?: ComponentChildren;
}

export function CardView({
  card,
  undermined,
  showsDeclaration,
  opensTrace,
  id = card.name,
  badge,
  children,
}: CardProps) {
  const { artifact, blamed, staleness, name, target } = useReport();
  const linked = target?.card === id ? target : undefined;
  const { trace, reason } = card;
  const blocked = card.verdict === "inconclusive";
  const hasTrace = trace !== undefined && trace.steps.length > 0;
  const linksToStep = linked?.step !== undefined && linked.step <= (trace?.steps.length ?? 0);
  const heading = useRef<HTMLAnchorElement>(null);
  useLayoutEffect(() => {
    if (!linked || linksToStep) return;
    heading.current?.focus({ preventScroll: true });
    heading.current?.scrollIntoView({ block: "start" });
  }, [linked, linksToStep]);

  return (
    <article class={undermined ? "card undermined" : "card"} aria-label={id}>
      <header>
        {badge ?? <Badge standing={card.verdict} />}
        <h3>
          <a ref={heading} href={linkTo(name, { card: id })}>
            {card.name}
          </a>
        </h3>
        {id !== card.name && <span class="flag path">{id}</span>}
        {undermined && <span class="flag violated">not a pass: see the stale read below</span>}
        {blamed?.has(card.name) ? (
          <span class="flag violated">fails the gate</span>
        ) : (
          !card.gates && <span class="flag">does not gate</span>
        )}
        {artifact?.coverage.vacuous.includes(card.name) && <span class="flag inconclusive">vacuous</span>}
        <Freshness {...staleness} />
      </header>
      {linked?.step !== undefined && !linksToStep && <MissingStep target={linked} />}
      {blocked ? <Blockers card={card} /> : <p class="reason">{reason.message}</p>}
      {children}
      {card.claim && (
        <p class="reason">
          Claims <code>{card.claim}</code>
        </p>
      )}
      {card.assumed && (
        <div class="reason">
          In spite of: <List items={card.assumed} />
        </div>
      )}
      {reason.at && !hasTrace && !blocked && <Excerpt label="Cause at" at={reason.at} />}
      {showsDeclaration && <Excerpt label="Declared at" at={card.declaredAt} />}
      {hasTrace && (
        <Disclosure
          class="trace"
          summary={`${card.verdict === "holds" ? "Witness" : "Trace"} of ${counted(trace.steps.length, "step")}`}
          opener={linked ?? opensTrace}
        >
          <TraceViewer card={id} trace={trace} linked={linksToStep ? linked : undefined} />
        </Disclosure>
      )}
      {card.hint && (
        <p class="reason">
          <b>{card.hint.checked ? "Fix (checked in the model):" : "Possible fix:"}</b> {card.hint.message}
        </p>
      )}
    </article>
  );
}

/** One frame for a card and its `stale-read:` card, in the colour of the worse. */
export function GroupView({ group, opensTrace }: { group: Group<Card>; opensTrace: boolean }) {
  const { card, stale, tone, builtIn } = group;
  const brief = builtIn && (tone === "holds" || tone === "advisory");
  return (
    <div class={`group ${tone} ${brief ? "brief" : ""}`}>
      <CardView
        card={card}
        undermined={stale !== undefined && card.verdict === "holds"}
        showsDeclaration={!brief}
        opensTrace={opensTrace}
      />
      {stale && <CardView card={stale} opensTrace={opensTrace} />}
      {!brief && <Scope />}
    </div>
  );
}
