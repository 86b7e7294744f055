// Carries Ctrl+Space to whoever uses the WebMCP tools, and their answer back. A page cannot call them: they ask.
import type { FileName } from "./files";
import type { Workbench } from "./workbench";

export interface CompletionRequest {
  id: number;
  file: FileName;
  before: string;
  after: string;
}

export class Completions {
  private latest: CompletionRequest | undefined;
  private count = 0;
  private readonly waiting = new Set<() => void>();

  constructor(private readonly bench: Workbench) {}

  ask(file: FileName) {
    const { text, cursor } = this.bench.editors[file];
    this.latest = { id: ++this.count, file, before: text.slice(0, cursor), after: text.slice(cursor) };
    this.bench.say("Asked for a completion. It appears if your browser's assistant is using this page's tools.");
    for (const wake of this.waiting) wake();
  }

  /** The request that is still to be answered. It lapses when the text changes or the cursor moves. */
  get open(): CompletionRequest | undefined {
    if (!this.latest) return undefined;
    const { file, before, after } = this.latest;
    const { text, cursor } = this.bench.editors[file];
    return cursor === before.length && text === before + after ? this.latest : undefined;
  }

  async wait(seconds: number): Promise<CompletionRequest | undefined> {
    if (this.open) return this.open;
    await new Promise<void>((resolve) => {
      const wake = () => {
        this.waiting.delete(wake);
        resolve();
      };
      this.waiting.add(wake);
      setTimeout(wake, seconds * 1000);
    });
    return this.open;
  }

  answer(id: unknown, text: string) {
    const request = this.open;
    if (!request || request.id !== id) throw new Error("That request is no longer open.");
    this.latest = undefined;
    this.bench.editors[request.file].suggest(text);
    this.bench.say("Tab accepts the suggestion, and Escape dismisses it.");
  }
}
