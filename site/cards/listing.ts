// Source files as lines of highlighted tokens.
import { parser } from "@lezer/cpp";
import { highlightCode, tagHighlighter, tags } from "@lezer/highlight";
import type { Run, Source } from "./artifact";

export interface Token {
  text: string;
  kind: string;
}

export type Line = Token[];

/** Parsing a longer file would hold up the page. */
const MAX_HIGHLIGHTED_LENGTH = 200_000;
const MAX_DECLARATION_LINES = 8;

export const highlighter = tagHighlighter([
  { tag: [tags.keyword, tags.processingInstruction, tags.standard(tags.typeName)], class: "keyword" },
  { tag: [tags.string, tags.character], class: "string" },
  { tag: [tags.number, tags.bool, tags.null], class: "number" },
  { tag: tags.comment, class: "comment" },
]);

function tokenize(raw: string): Line[] {
  const text = raw.replace(/^\uFEFF/, "").replace(/\r\n?/g, "\n");
  if (text.length > MAX_HIGHLIGHTED_LENGTH) return text.split("\n").map((line) => [{ text: line, kind: "" }]);
  const lines: Line[] = [[]];
  const add = (text: string, kind: string) => lines.at(-1)?.push({ text, kind });
  highlightCode(text, parser.parse(text), highlighter, add, () => lines.push([]));
  return lines;
}

export class Listings {
  private readonly tokenized = new Map<string, Line[]>();
  readonly changed: string[];
  readonly missing: string[];

  constructor(private readonly sources: Run["sources"]) {
    const pathsThatAre = (state: Source["state"]) =>
      Object.keys(sources).filter((path) => sources[path]?.state === state);
    this.changed = pathsThatAre("changed");
    this.missing = pathsThatAre("missing");
  }

  /** Undefined unless the page has the very text that was checked. */
  lines(file: string): Line[] | undefined {
    const text = this.sources[file]?.text;
    if (text !== undefined && !this.tokenized.has(file)) this.tokenized.set(file, tokenize(text));
    return this.tokenized.get(file);
  }

  whyAbsent(file: string): string {
    return this.changed.includes(file)
      ? `${file} has changed since the run, so its lines are not shown.`
      : `The text of ${file} is not on this page.`;
  }
}

/** The number of the line on which the parentheses that open on line `first` are closed. */
export function endOfDeclaration(lines: Line[], first: number): number {
  let depth = 0;
  for (let number = first; number < first + MAX_DECLARATION_LINES; ++number) {
    for (const { text, kind } of lines[number - 1] ?? []) {
      if (kind === "") depth += text.split("(").length - text.split(")").length;
    }
    if (depth <= 0) return number;
  }
  return first + MAX_DECLARATION_LINES - 1;
}
