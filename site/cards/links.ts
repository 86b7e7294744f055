// Addresses of cards and steps: #spec=NAME&card=NAME&step=N.
import { useEffect, useState } from "preact/hooks";

export interface Target {
  card: string;
  /** From 1. */
  step?: number;
}

export function linkTo(spec: string, { card, step }: Target): string {
  const fields = new URLSearchParams({ spec, card });
  if (step !== undefined) fields.set("step", String(step));
  return `#${fields.toString().replaceAll("%3A", ":")}`;
}

function currentTarget(spec: string): Target | undefined {
  const fields = new URLSearchParams(location.hash.slice(1));
  const card = fields.get("card");
  if (card === null || fields.get("spec") !== spec) return undefined;
  const step = Number(fields.get("step"));
  return Number.isInteger(step) && step > 0 ? { card, step } : { card };
}

export function useTarget(spec: string): Target | undefined {
  const [target, setTarget] = useState(() => currentTarget(spec));
  useEffect(() => {
    const follow = () => setTarget(currentTarget(spec));
    addEventListener("hashchange", follow);
    return () => removeEventListener("hashchange", follow);
  }, [spec]);
  return target;
}
