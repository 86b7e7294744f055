// The playground's state, which the page and the WebMCP tools share.
import type { StepEvent } from "../cards/context";
import { check, type Result } from "./check";
import { saveDraft, savedDraft } from "./drafts";
import { Editor } from "./editor";
import { byFile, FILE_NAMES, type FileName, type Files } from "./files";
import { FIRST_FILES } from "./lessons";

const savedFiles = savedDraft<Files>("files", (files) => FILE_NAMES.every((name) => typeof files[name] === "string"));

/** Its events are "change", "checked" and "ask-completion". */
export class Workbench extends EventTarget {
  readonly editors = byFile(
    (name) =>
      new Editor(name, (savedFiles ?? FIRST_FILES)[name], {
        onChange: () => {
          saveDraft("files", this.files);
          this.changed();
        },
        onAskCompletion: () => this.dispatchEvent(new CustomEvent("ask-completion", { detail: name })),
      }),
  );
  /** Of the editors. */
  result: Result | undefined;
  /** Of other files, which a guided step shows in place of `result`. */
  example: Result | undefined;
  /** The steps of the shown traces that the user has gone to. */
  visited: StepEvent[] = [];
  checking = false;
  /** A message about completions or tools. */
  hint = "";
  private request = new AbortController();
  private exampleRequest = new AbortController();

  get shown(): Result | undefined {
    return this.example ?? this.result;
  }

  get files(): Files {
    return byFile((name) => this.editors[name].text);
  }

  /** Whether an editor differs from what `result` is about. */
  get outdated(): boolean {
    return FILE_NAMES.some((name) => this.isEdited(name));
  }

  private isEdited(name: FileName, since = this.result): boolean {
    return since !== undefined && since.files[name] !== this.editors[name].text;
  }

  load(files: Files) {
    for (const name of FILE_NAMES) this.editors[name].setText(files[name]);
  }

  /** Cancels a check that is under way, which then gives nothing. */
  async check(): Promise<Result | undefined> {
    this.request.abort();
    this.exampleRequest.abort();
    this.request = new AbortController();
    this.checking = true;
    this.changed();
    const result = await check(this.files, this.request.signal);
    if (!result) return undefined;
    this.settle(result);
    this.dispatchEvent(new Event("checked"));
    return result;
  }

  /** As before the first check. */
  clear() {
    this.request.abort();
    this.settle(undefined);
  }

  async showExample(files: Files) {
    this.exampleRequest = new AbortController();
    const example = await check(files, this.exampleRequest.signal);
    if (example) this.show(example);
  }

  hideExample() {
    this.exampleRequest.abort();
    if (this.example) this.show(undefined);
  }

  step(stepped: StepEvent) {
    this.visited = [...this.visited, stepped];
    this.markLine(stepped.at);
    this.changed();
  }

  private settle(result: Result | undefined) {
    this.checking = false;
    this.result = result;
    for (const name of FILE_NAMES) {
      const errors = result && !this.isEdited(name) ? result.compileErrors.filter(({ file }) => file === name) : [];
      this.editors[name].showErrors(errors);
    }
    this.show(undefined);
  }

  private show(example: Result | undefined) {
    this.example = example;
    this.visited = [];
    this.markLine(undefined);
    this.changed();
  }

  private markLine(at: StepEvent["at"]) {
    for (const name of FILE_NAMES) {
      this.editors[name].trace(at?.file === name && !this.isEdited(name, this.shown) ? at.line : undefined);
    }
  }

  say(hint: string) {
    this.changed(hint);
  }

  private changed(hint = "") {
    this.hint = hint;
    this.dispatchEvent(new Event("change"));
  }
}
