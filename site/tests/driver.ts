// Using the playground's page, by hand and through Chromium's own WebMCP.
import type { Page } from "playwright-core";

export const PROPERTY = "only-legal-moves";
export const STALE = `stale-read:${PROPERTY}`;

export const press = (page: Page, name: string) => page.getByRole("button", { name, exact: true }).press("Enter");
export const editor = (page: Page, name: string) => page.getByRole("textbox", { name });

interface BrowserTools {
  getTools(): Promise<{ name: string }[]>;
  executeTool(tool: object, input: object): Promise<string>;
}

/** Rejects if the tool does. */
export async function call(page: Page, name: string, input: object = {}) {
  const reply = await page.evaluate(
    async ([name, input]) => {
      const context = (document as unknown as { modelContext: BrowserTools }).modelContext;
      const tool = (await context.getTools()).find((one) => one.name === name);
      if (!tool) throw new Error(`no tool is named ${name}`);
      return context.executeTool(tool, input);
    },
    [name, input] as const,
  );
  return JSON.parse(reply);
}

export const edit = (page: Page, file: string, replaces: string, text: string) =>
  call(page, "edit_file", { file, replaces, text });
