// The page's WebMCP tools.
import type { Result } from "./check";
import { Completions } from "./completions";
import { FILE_NAMES, type FileName, isFileName } from "./files";
import type { Workbench } from "./workbench";

type Input = Record<string, unknown>;

interface Tool {
  name: string;
  description: string;
  readOnly?: boolean;
  properties?: Record<string, object>;
  required?: string[];
  run: (input: Input) => unknown;
}

interface ModelContext {
  registerTool: (tool: object) => unknown;
}

const WAIT_SECONDS = 25;

function text(input: Input, field: string): string {
  const value = input[field];
  if (typeof value !== "string") throw new Error(`${field} must be a string.`);
  return value;
}

function edit(bench: Workbench, input: Input) {
  if (!isFileName(input.file)) throw new Error(`file must be one of ${FILE_NAMES.join(", ")}.`);
  const editor = bench.editors[input.file];
  const replacement = text(input, "text");
  if (input.replaces === undefined) {
    editor.setText(replacement);
  } else {
    const old = text(input, "replaces");
    const from = editor.text.indexOf(old);
    if (from < 0) throw new Error(`${input.file} does not contain that text.`);
    if (from !== editor.text.lastIndexOf(old)) throw new Error(`${input.file} contains that text more than once.`);
    editor.replace(from, from + old.length, replacement);
  }
  return { file: input.file, text: editor.text };
}

/** Compile errors are an answer about the files. Anything else that kept them from being checked is a failure. */
function describe({ artifact, error, compileErrors }: Result) {
  if (!artifact && compileErrors.length === 0) throw new Error(error);
  if (!artifact) return { error, compileErrors };
  const { outcome, cards, bound, assumptions, coverage } = artifact;
  return { outcome, cards, bound, assumptions, warnings: coverage.warnings };
}

function toolsFor(bench: Workbench, completions: Completions): Tool[] {
  return [
    {
      name: "read_editors",
      description:
        "Gives the C++ text of the three editors (domain, handlers and riffle spec), and any open request for a completion.",
      readOnly: true,
      run: () => ({ files: bench.files, completionRequest: completions.open ?? null }),
    },
    {
      name: "read_results",
      description:
        "Gives the latest check's verdict cards or compile errors, and whether the editors have changed since. A card that holds is no pass if a stale-read: card of the same name is violated. Fails before the first check.",
      readOnly: true,
      run: () => {
        if (!bench.result) throw new Error("Nothing has been checked yet. Call run_check.");
        return { ...describe(bench.result), outdated: bench.outdated };
      },
    },
    {
      name: "edit_file",
      description: "Changes an editor's text. The user can undo it. It does not run the check.",
      properties: {
        file: { type: "string", enum: FILE_NAMES },
        text: { type: "string", description: "The new text." },
        replaces: {
          type: "string",
          description:
            "Text that occurs exactly once in the file, or the call fails. Without it, the whole file is replaced.",
        },
      },
      required: ["file", "text"],
      run: (input) => edit(bench, input),
    },
    {
      name: "run_check",
      description: "Checks every interleaving of the handlers against the spec, shows the cards and gives them.",
      run: async () => {
        const result = await bench.check();
        if (!result) throw new Error("A later check took the place of this one.");
        return describe(result);
      },
    },
    {
      name: "await_completion_request",
      description: `Waits up to ${WAIT_SECONDS} seconds for the user to press Ctrl+Space. Gives the request, with the text before and after the cursor, or null.`,
      readOnly: true,
      run: async () => ({ completionRequest: (await completions.wait(WAIT_SECONDS)) ?? null }),
    },
    {
      name: "suggest_completion",
      description:
        "Answers a request for a completion with text to insert at the cursor. Nothing changes unless the user accepts it. Fails if the user has typed or moved the cursor since.",
      properties: { id: { type: "integer", description: "The request's id." }, text: { type: "string" } },
      required: ["id", "text"],
      run: (input) => {
        completions.answer(input.id, text(input, "text"));
        return { shown: true };
      },
    },
  ];
}

/** A browser may pass on a rejection without its reason, so the page shows that too. */
async function execute(bench: Workbench, tool: Tool, input: Input | undefined) {
  try {
    return await tool.run(input ?? {});
  } catch (error) {
    bench.say(`${tool.name} failed: ${(error as Error).message}`);
    throw error;
  }
}

/** Returns whether the browser has WebMCP. */
export function offerTools(bench: Workbench): boolean {
  // Early versions of the API hang on navigator.
  const holders = [document, navigator] as { modelContext?: ModelContext }[];
  const context = holders.find((holder) => holder.modelContext)?.modelContext;
  const completions = new Completions(bench);
  bench.addEventListener("ask-completion", (event) => {
    if (context) completions.ask((event as CustomEvent<FileName>).detail);
    else bench.say("Completions need a browser with WebMCP.");
  });
  if (!context) return false;
  for (const tool of toolsFor(bench, completions)) {
    const { name, description, readOnly = false, properties = {}, required = [] } = tool;
    context.registerTool({
      name,
      description,
      inputSchema: { type: "object", properties, required },
      annotations: { readOnlyHint: readOnly },
      execute: (input?: Input) => execute(bench, tool, input),
    });
  }
  return true;
}
