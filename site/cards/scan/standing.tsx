// A scan's words, in the colours of the verdicts.
import type { Staleness } from "../artifact";
import type { Standing } from "../groups";
import { Badge } from "../verdict";
import type { FindingHead, SubjectStanding } from "./artifact";

export const SUBJECT_TONES: Record<SubjectStanding, Standing> = {
  faulty: "violated",
  "not covered": "inconclusive",
  proved: "holds",
};

export function toneOf({ known, confidence }: FindingHead): Standing {
  return confidence === "likely" && !known ? "violated" : "advisory";
}

export const wordsOf = ({ known, confidence }: FindingHead) => (known ? `${confidence}, known` : confidence);

/** The artifact has the likely ones first already. */
export function newFirst<Finding extends FindingHead>(findings: Finding[]): Finding[] {
  return [...findings].sort((one, other) => Number(one.known) - Number(other.known));
}

export function FindingBadge({ finding }: { finding: FindingHead }) {
  return <Badge standing={toneOf(finding)}>{wordsOf(finding)}</Badge>;
}

export function SubjectBadge({ standing }: { standing: SubjectStanding }) {
  return <Badge standing={SUBJECT_TONES[standing]}>{standing}</Badge>;
}

export function StaleNotice({ changed, missing }: Staleness) {
  if (!changed && !missing) return null;
  return (
    <p class="notice inconclusive">
      <b>{changed ? "Out of date." : "Perhaps out of date."}</b> Some sources{" "}
      {changed ? "have changed since the scan" : "were not found"}. <code>riffle verify</code> names them.
    </p>
  );
}
