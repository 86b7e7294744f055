import { createContext } from "preact";
import { useContext } from "preact/hooks";
import type { Artifact, Location, Staleness } from "./artifact";
import type { Target } from "./links";
import type { Listings } from "./listing";

/** The detail of a `riffle-step` event. Steps count from 1. */
export interface StepEvent {
  card: string;
  step: number;
  at: Location | undefined;
}

/** What every part of one <riffle-cards> needs. */
export interface ReportScope {
  /** A scan's subject has none. */
  artifact?: Artifact;
  /** The cards that fail the gate only under the run's options. */
  blamed?: Set<string>;
  listings: Listings;
  staleness: Staleness;
  /** Tells this element's links from those of others on the page. */
  name: string;
  /** What the page's address points at, if that is in this element. */
  target: Target | undefined;
  onStep: (event: StepEvent) => void;
}

export const ReportContext = createContext<ReportScope | undefined>(undefined);

export function useReport(): ReportScope {
  const scope = useContext(ReportContext);
  if (!scope) throw new Error("not inside a report");
  return scope;
}

export function useArtifact(): Artifact {
  const { artifact } = useReport();
  if (!artifact) throw new Error("not inside the report of a check");
  return artifact;
}
