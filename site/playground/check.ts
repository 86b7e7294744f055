import type { Artifact } from "../cards/artifact";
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

async function ask(files: Files): Promise<Pick<Result, "artifact" | "error">> {
  try {
    const response = await fetch("check", {
      method: "POST",
      headers: { "Content-Type": "application/json" },
      body: JSON.stringify(files),
    });
    if (response.status === 413) return { error: "The files are too large for the playground. Use riffle check." };
    return await response.json();
  } catch {
    return { error: "riffle serve does not answer. Copy your edits before you start it again: its address changes." };
  }
}

export async function check(files: Files): Promise<Result> {
  const start = performance.now();
  const answer = await ask(files);
  return { files, ...answer, compileErrors: parseErrors(answer.error ?? ""), milliseconds: performance.now() - start };
}
