// What a verdict rests on.
import type { Artifact } from "./artifact";
import { useArtifact } from "./context";
import { Disclosure } from "./disclosure";
import { counted } from "./words";

const MAX_OPEN_ASSUMPTIONS = 3;

const BINDINGS = new Map([
  ["derived", "the model comes from the code alone"],
  ["verified", "the code writes what the spec's rows say"],
  ["declared-only", "a row stands in for a value that riffle cannot derive"],
  ["drifted", "the code no longer writes what a row says"],
]);

function describeBound({ bound, exploration }: Artifact): string {
  const keys = bound.raised?.keys ?? 1;
  const parts = [
    ...Object.entries(bound.instances).map(([handler, count]) => `${handler}\u00a0×${count}`),
    bound.requests !== null && counted(bound.requests, "request"),
    bound.workers !== null && counted(bound.workers, "worker"),
    ...Object.entries(bound.objects).map(([type, count]) => `${counted(count, "object")} of ${type}`),
    keys > 1 && counted(keys, "key"),
    ...(bound.constraints ?? []).map((name) => `within ${name}`),
    exploration.heldBack && `${counted(exploration.heldBack, "state")} held back`,
    bound.maxOps !== null && `at most ${counted(bound.maxOps, "operation")}`,
    !["none", "constraint"].includes(exploration.boundedBy) && `search ended by ${exploration.boundedBy}`,
  ];
  return parts.filter(Boolean).join(", ") || "no handlers";
}

export function List({ items }: { items: string[] }) {
  return (
    <ul>
      {items.map((item) => (
        <li>{item}</li>
      ))}
    </ul>
  );
}

export function Assumptions({ assumptions }: { assumptions: string[] }) {
  if (assumptions.length === 0) return <>none</>;
  const list = <List items={assumptions} />;
  if (assumptions.length <= MAX_OPEN_ASSUMPTIONS) return list;
  return <Disclosure summary={counted(assumptions.length, "assumption")}>{list}</Disclosure>;
}

export function Scope() {
  const artifact = useArtifact();
  const meaning = BINDINGS.get(artifact.modelBinding);
  return (
    <dl class="scope">
      <dt>Bound</dt>
      <dd>{describeBound(artifact)}</dd>
      <dt>Binding</dt>
      <dd>{meaning ? `${artifact.modelBinding}: ${meaning}` : artifact.modelBinding}</dd>
      <dt>Assumptions</dt>
      <dd>
        <Assumptions assumptions={artifact.assumptions} />
      </dd>
    </dl>
  );
}
