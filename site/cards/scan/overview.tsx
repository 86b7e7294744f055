import type { ComponentChildren } from "preact";
import { useMemo, useState } from "preact/hooks";
import { STANDINGS } from "../groups";
import { fragmentOf } from "../links";
import { Badge } from "../verdict";
import { place } from "../words";
import type { ScanSummary } from "./artifact";
import { FindingBadge, newFirst, StaleNotice, SUBJECT_TONES, SubjectBadge, wordsOf } from "./standing";

const ROWS_AT_FIRST = 25;

interface Row {
  badge: ComponentChildren;
  title: string;
  link?: string;
  place?: string;
  details: string;
  /** What the filter sees besides. */
  words: string;
}

function rowsOf({ findings, subjects, skipped }: ScanSummary): Record<string, Row[]> {
  const rank = ({ standing }: ScanSummary["subjects"][number]) => STANDINGS.indexOf(SUBJECT_TONES[standing]);
  return {
    Findings: newFirst(findings).map((finding) => ({
      badge: <FindingBadge finding={finding} />,
      title: `${finding.card} in ${finding.subject}`,
      link: finding.page + fragmentOf(finding.subject, { card: finding.id }),
      place: place(finding.at),
      details: finding.message,
      words: `${wordsOf(finding)} ${finding.id}`,
    })),
    Subjects: [...subjects]
      .sort((one, other) => rank(one) - rank(other))
      .map(({ standing, name, page, at, details }) => ({
        badge: <SubjectBadge standing={standing} />,
        title: name,
        link: page,
        place: place(at),
        details,
        words: standing,
      })),
    "Skipped units": skipped.map(({ path, error }) => ({
      badge: <Badge standing="inconclusive">skipped</Badge>,
      title: path,
      details: error,
      words: "skipped",
    })),
  };
}

function matches(row: Row, terms: string[]): boolean {
  const text = `${row.words} ${row.title} ${row.place ?? ""} ${row.details}`.toLowerCase();
  return terms.every((term) => text.includes(term));
}

function Rows({ title, rows }: { title: string; rows: Row[] }) {
  const [showsAll, setShowsAll] = useState(false);
  const shown = showsAll ? rows : rows.slice(0, ROWS_AT_FIRST);
  if (rows.length === 0) return null;
  return (
    <section aria-label={title}>
      <h2 class="section">{`${title} (${rows.length})`}</h2>
      <ul class="panel scanned">
        {shown.map((row) => (
          <li>
            <span>{row.badge}</span>
            {row.link ? <a href={row.link}>{row.title}</a> : <code>{row.title}</code>}
            <span class="path">{row.place}</span>
            <p>{row.details}</p>
          </li>
        ))}
      </ul>
      {shown.length < rows.length && (
        <button type="button" onClick={() => setShowsAll(true)}>{`Show all ${rows.length}`}</button>
      )}
    </section>
  );
}

export function ScanOverview({ scan, showsFile }: { scan: ScanSummary; showsFile: boolean }) {
  const all = useMemo(() => rowsOf(scan), [scan]);
  const [filter, setFilter] = useState("");
  const terms = filter.toLowerCase().split(" ");
  const sections = Object.entries(all).map(([title, rows]) => ({
    title,
    rows: rows.filter((row) => matches(row, terms)),
  }));
  return (
    <article class="scan" aria-label={`Scan ${scan.file}`}>
      <header class="run">
        <div class="title">
          <h2>Scan</h2>
          {!scan.gate.passed && <Badge standing="violated">gate fails</Badge>}
          {showsFile && <span class="path">{scan.file}</span>}
        </div>
        <p>{scan.summary}</p>
        <StaleNotice {...scan} />
      </header>
      <input
        type="search"
        aria-label="Filter the scan"
        placeholder="Filter by name, file, card or standing"
        onInput={(event) => setFilter(event.currentTarget.value)}
      />
      {filter && sections.every(({ rows }) => rows.length === 0) && <p class="section">Nothing matches.</p>}
      {sections.map((section) => (
        <Rows key={section.title} {...section} />
      ))}
    </article>
  );
}
