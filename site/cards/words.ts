import type { Location } from "./artifact";

const numbers = new Intl.NumberFormat("en");

export function counted(count: number, noun: string): string {
  return `${numbers.format(count)} ${noun}${count === 1 ? "" : "s"}`;
}

export function place(at: Location): string {
  return `${at.file}:${at.line}`;
}

/** Each name without its scopes, unless two of them would then read the same. */
export function shortNames(names: Iterable<string>): Map<string, string> {
  const tails = new Map([...names].map((name) => [name, name.replace(/^(\w+::)+/, "")]));
  const uses = new Map<string, number>();
  for (const tail of tails.values()) uses.set(tail, (uses.get(tail) ?? 0) + 1);
  return new Map([...tails].map(([name, tail]) => [name, uses.get(tail) === 1 ? tail : name]));
}
