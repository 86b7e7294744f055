// The playground's state, which the page and the WebMCP tools share.
import type { StepEvent } from "../cards/context";
import { check, type Result } from "./check";
import { saveDraft, savedDraft } from "./drafts";
import { Editor } from "./editor";
import { byFile, FILE_NAMES, type FileName, type Files } from "./files";
import { FIRST_FILES } from "./lessons";

export class Workbench extends EventTarget {
  readonly editors = byFile(
    (name) =>
      new Editor(name, savedDraft(name) ?? FIRST_FILES[name], {
        onChange: (text) => {
          saveDraft(name, text);
          this.changed();
        },
        onAskCompletion: () => this.dispatchEvent(new CustomEvent("ask-completion", { detail: name })),
      }),
  );
  result: Result | undefined;
  /** The step of `result` at which a trace stands. */
  stepped: StepEvent | undefined;
  checking = false;
  /** A message about completions. */
  hint = "";
  private checks = 0;

  get files(): Files {
    return byFile((name) => this.editors[name].text);
  }

  /** Whether an editor differs from what `result` is about. */
  get outdated(): boolean {
    return FILE_NAMES.some((name) => this.isEdited(name));
  }

  isEdited(name: FileName): boolean {
    return this.result !== undefined && this.result.files[name] !== this.editors[name].text;
  }

  load(files: Files) {
    for (const name of FILE_NAMES) this.editors[name].setText(files[name]);
  }

  async check(): Promise<Result> {
    const turn = ++this.checks;
    this.checking = true;
    this.changed();
    const result = await check(this.files);
    if (turn !== this.checks) return result;
    this.checking = false;
    this.result = result;
    for (const name of FILE_NAMES) {
      const errors = this.isEdited(name) ? [] : result.compileErrors.filter(({ file }) => file === name);
      this.editors[name].showErrors(errors);
    }
    this.step(undefined);
    return result;
  }

  step(stepped: StepEvent | undefined) {
    this.stepped = stepped;
    for (const name of FILE_NAMES) {
      this.editors[name].trace(stepped?.at?.file === name && !this.isEdited(name) ? stepped.at.line : undefined);
    }
    this.changed();
  }

  say(hint: string) {
    this.changed(hint);
  }

  private changed(hint = "") {
    this.hint = hint;
    this.dispatchEvent(new Event("change"));
  }
}
