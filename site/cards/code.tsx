import type { ComponentChildren } from "preact";
import type { Location } from "./artifact";
import { useReport } from "./context";
import { endOfDeclaration, type Line } from "./listing";
import { place } from "./words";

interface CodeLineProps {
  number: number;
  line: Line | undefined;
  class?: string;
  gutter?: ComponentChildren;
  children?: ComponentChildren;
}

export function CodeLine({ number, line, class: name = "", gutter, children }: CodeLineProps) {
  return (
    <div class={`line ${name}`}>
      {gutter !== undefined && <span class="gutter">{gutter}</span>}
      <span class="line-number">{number}</span>
      <code>{line?.map(({ text, kind }) => (kind ? <span class={kind}>{text}</span> : text))}</code>
      {children}
    </div>
  );
}

/** The statement that starts at a location, or only the location if the page lacks the file. */
export function Excerpt({ label, at }: { label: string; at: Location }) {
  const lines = useReport().listings.lines(at.file);
  if (at.line === 0) return null;
  return (
    <figure class="excerpt">
      <figcaption>
        {label} <span class="path">{place(at)}</span>
      </figcaption>
      {lines && (
        <div class="code">
          {lines.slice(at.line - 1, endOfDeclaration(lines, at.line)).map((line, index) => (
            <CodeLine number={at.line + index} line={line} />
          ))}
        </div>
      )}
    </figure>
  );
}
