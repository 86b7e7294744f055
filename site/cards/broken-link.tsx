// Notices for an address that names what this run lacks, as it does after a fix.
import { useLayoutEffect, useRef } from "preact/hooks";
import type { Target } from "./links";

function Notice({ lacks }: { lacks: string }) {
  return <p class="notice inconclusive" role="alert">{`This run has no ${lacks}. The link may be to another run.`}</p>;
}

export function MissingCard({ target, cards }: { target: Target | undefined; cards: string[] }) {
  const holder = useRef<HTMLDivElement>(null);
  const missing = target && !cards.includes(target.card) ? target : undefined;
  useLayoutEffect(() => {
    if (missing) holder.current?.scrollIntoView({ block: "center" });
  }, [missing]);
  return missing ? (
    <div ref={holder}>
      <Notice lacks={`card ${missing.card}`} />
    </div>
  ) : null;
}

export function MissingStep({ target }: { target: Target }) {
  return <Notice lacks={`step ${target.step} of ${target.card}`} />;
}
