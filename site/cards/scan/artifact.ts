// What `riffle site` gives the pages of a scan.
import type { Card, Gate, Location, Source, Staleness } from "../artifact";

export type SubjectStanding = "proved" | "faulty" | "not covered";

export interface FindingHead {
  id: string;
  subject: string;
  card: string;
  confidence: "likely" | "possible";
  known: boolean;
  message: string;
  at: Location;
}

export interface Finding extends FindingHead, Pick<Card, "assumed" | "hint" | "trace"> {
  doubt?: string;
}

export interface SubjectHead {
  name: string;
  at: Location;
  standing: SubjectStanding;
}

export interface Subject extends SubjectHead {
  entries: string[];
  spec: { name: string; text: string };
  assumptions: string[];
  cards: Card[];
}

/** One subject's page. */
export interface SubjectRun extends Staleness {
  subject: Subject;
  findings: Finding[];
  /** Those in which it names a line. A text comes from the `script`. */
  sources: Record<string, Source & { script?: string }>;
}

/** A scan's part of the overview. */
export interface ScanSummary extends Staleness {
  file: string;
  summary: string;
  gate: Gate;
  findings: (FindingHead & { page: string })[];
  subjects: (SubjectHead & { details: string; page: string })[];
  skipped: { path: string; error: string }[];
}
