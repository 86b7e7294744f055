// All that keeps a card from being decided, so that one run is enough to settle it.
import type { Blocker, Card } from "./artifact";
import { Excerpt } from "./code";
import { Disclosure } from "./disclosure";
import { counted } from "./words";

const MAX_OPEN_BLOCKERS = 3;

/** The card's own reason, and then the others. That reason is often the first blocker, with more said. */
function blockersOf({ reason, blockers = [] }: Card): Blocker[] {
  const [first, ...others] = blockers;
  return first && reason.message.startsWith(first.message)
    ? [{ ...first, message: reason.message }, ...others]
    : [reason, ...blockers];
}

function BlockerView({ code, message, at, specLine }: Blocker) {
  return (
    <div class="blocker">
      <p class="reason">
        <b>{code}: </b>
        {message}
      </p>
      {at && <Excerpt label="Cause at" at={at} />}
      {specLine && (
        <p class="reason">
          For the {specLine.startsWith(".") ? "cell" : "spec"}: <code class="spec-line">{specLine}</code>
        </p>
      )}
    </div>
  );
}

export function Blockers({ card }: { card: Card }) {
  const views = blockersOf(card).map((blocker) => <BlockerView {...blocker} />);
  const rest = views.slice(MAX_OPEN_BLOCKERS);
  return (
    <>
      {views.slice(0, MAX_OPEN_BLOCKERS)}
      {rest.length > 0 && <Disclosure summary={counted(rest.length, "more reason")}>{rest}</Disclosure>}
    </>
  );
}
