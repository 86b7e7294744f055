// Addresses of cards and steps: #spec=NAME&card=NAME&step=N.
import { useEffect, useState } from "preact/hooks";

export interface Target {
  card: string;
  /** From 1. */
  step?: number;
}

export function fragmentOf(spec: string, { card, step }: Target): string {
  const fields = new URLSearchParams({ spec, card });
  if (step !== undefined) fields.set("step", String(step));
  return `#${fields.toString().replaceAll("%3A", ":")}`;
}

/** On this page. A fragment alone would lead to the page's <base>. */
export function linkTo(spec: string, target: Target): string {
  return location.href.replace(/#.*/s, "") + fragmentOf(spec, target);
}

function currentTarget(spec: string): Target | undefined {
  const fields = new URLSearchParams(location.hash.slice(1));
  const card = fields.get("card");
  if (card === null || fields.get("spec") !== spec) return undefined;
  const step = Number(fields.get("step"));
  return Number.isInteger(step) && step > 0 ? { card, step } : { card };
}

/** A new object each time that a link is followed. */
export function useTarget(spec: string): Target | undefined {
  const [target, setTarget] = useState(() => currentTarget(spec));
  useEffect(() => {
    const follow = () => setTarget(currentTarget(spec));
    // A link to the address that the page already has changes no hash.
    const followAgain = (event: MouseEvent) => {
      if (event.composedPath().some((one) => one instanceof HTMLAnchorElement && one.href === location.href)) follow();
    };
    addEventListener("hashchange", follow);
    addEventListener("click", followAgain);
    return () => {
      removeEventListener("hashchange", follow);
      removeEventListener("click", followAgain);
    };
  }, [spec]);
  return target;
}
