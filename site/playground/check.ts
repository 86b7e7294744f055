import type { Artifact } from "../cards/artifact";
import { errorWithOwnAdvice, withOwnAdvice } from "./advice";
import { type FileName, type Files, isFileName } from "./files";

export interface CompileError {
  file: FileName;
  line: number;
  /** In bytes, from 1. */
  column: number;
  message: string;
}

/** The answer for these very files: an artifact, or why there is none. */
export interface Result {
  files: Files;
  artifact?: Artifact;
  error?: string;
  compileErrors: CompileError[];
  milliseconds: number;
}

function parseErrors(messages: string): CompileError[] {
  const errors: CompileError[] = [];
  let unplaced: string | undefined;
  const pattern = /^(?:riffle: )?(?:\.\/)?(.+?):(\d+):(\d+): (?:(note): |(?:fatal )?error: )?(.*)$/gm;
  for (const [, file, line, column, note, text = ""] of messages.matchAll(pattern)) {
    // An error inside a library goes on the first line of the user's that its notes name.
    const message = note ? unplaced : text;
    unplaced = isFileName(file) ? undefined : message;
    if (isFileName(file) && message) errors.push({ file, line: Number(line), column: Number(column), message });
  }
  return errors;
}

let lastNumber = 0;

async function ask(files: Files, signal: AbortSignal): Promise<Pick<Result, "artifact" | "error">> {
  // The server cancels the checks with lower numbers, also those from before a reload.
  lastNumber = Math.max(lastNumber + 1, Date.now());
  try {
    const response = await fetch(`check?number=${lastNumber}`, {
      method: "POST",
      headers: { "Content-Type": "application/json" },
      body: JSON.stringify(files),
      signal,
    });
    if (response.status === 413) return { error: "The files are too large for the playground. Use riffle check." };
    const { artifact, error } = await response.json();
    return artifact ? { artifact: withOwnAdvice(artifact) } : { error: errorWithOwnAdvice(error) };
  } catch {
    return {
      error: `riffle serve does not answer. To go on with your edits, run riffle serve --port ${location.port || 80} and open the address that it prints.`,
    };
  }
}

/** Gives nothing once `signal` has aborted. */
export async function check(files: Files, signal: AbortSignal): Promise<Result | undefined> {
  const start = performance.now();
  const answer = await ask(files, signal);
  if (signal.aborted) return undefined;
  return { files, ...answer, compileErrors: parseErrors(answer.error ?? ""), milliseconds: performance.now() - start };
}
