// Edits and progress outlast a reload of the tab. A browser may refuse storage, and then they do not.
import type { FileName } from "./files";

export function savedDraft(name: FileName | "progress"): string | undefined {
  try {
    return sessionStorage.getItem(name) ?? undefined;
  } catch {
    return undefined;
  }
}

export function saveDraft(name: FileName | "progress", text: string) {
  try {
    sessionStorage.setItem(name, text);
  } catch (error) {
    console.warn(`${name} will not outlast a reload`, error);
  }
}
