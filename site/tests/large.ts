// A real artifact, made large by repeating its parts.
import assert from "node:assert/strict";
import type { Artifact, Step } from "../cards/artifact";

function firstTraced(artifact: Artifact) {
  const card = artifact.cards.find(({ trace }) => trace);
  assert.ok(card?.trace);
  return { ...card, trace: card.trace };
}

/** Each is violated, with a trace. */
export function withCards(artifact: Artifact, count: number): Artifact {
  const card = firstTraced(artifact);
  return { ...artifact, cards: Array.from({ length: count }, (_, index) => ({ ...card, name: `property-${index}` })) };
}

export function withSteps(artifact: Artifact, count: number): Artifact {
  const card = firstTraced(artifact);
  const steps = Array.from({ length: count }, (_, index) => card.trace.steps[index % card.trace.steps.length] as Step);
  return { ...artifact, cards: [{ ...card, trace: { ...card.trace, steps } }] };
}

interface Scan {
  gate: object;
  subjects: { name: string }[];
  findings: { subject: string }[];
}

/** Of a scan whose subjects each have one likely finding or none. Subjects get numbers, which are their findings' ids. */
export function withSubjects(scan: Scan, count: number): Scan {
  const subjects: Scan["subjects"] = [];
  const findings: Scan["findings"] = [];
  for (let index = 0; index < count; ++index) {
    const subject = scan.subjects[index % scan.subjects.length] ?? assert.fail("the scan has no subject");
    const name = subject.name + index;
    subjects.push({ ...subject, name });
    const own = scan.findings.filter((finding) => finding.subject === subject.name);
    findings.push(...own.map((finding) => ({ ...finding, id: String(index), subject: name })));
  }
  return {
    ...scan,
    gate: { ...scan.gate, reasons: [`${findings.length} likely findings are new`] },
    subjects,
    findings,
  };
}
