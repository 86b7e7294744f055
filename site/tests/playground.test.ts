// The playground's page, against a running `riffle serve`.
import assert from "node:assert/strict";
import { after, test } from "node:test";
import type { Page } from "playwright-core";
import { card, hasVerdict, launch, shows, startPlayground, visit } from "./support";

const { url, stop } = await startPlayground();
const browser = await launch("--enable-features=WebMCP");
after(async () => {
  await browser.close();
  await stop();
});

const PROPERTY = "only-legal-moves";
const STALE = `stale-read:${PROPERTY}`;

const press = (page: Page, name: string) => page.getByRole("button", { name, exact: true }).press("Enter");
const editor = (page: Page, name: string) => page.getByRole("textbox", { name });

interface BrowserTools {
  getTools(): Promise<{ name: string }[]>;
  executeTool(tool: object, input: object): Promise<string>;
}

/** Through Chromium's own WebMCP. */
async function call(page: Page, name: string, input: object = {}) {
  const reply = await page.evaluate(
    async ([name, input]) => {
      const context = (document as unknown as { modelContext: BrowserTools }).modelContext;
      const tool = (await context.getTools()).find((one) => one.name === name);
      if (!tool) throw new Error(`no tool is named ${name}`);
      return context.executeTool(tool, input);
    },
    [name, input] as const,
  );
  const { content, isError } = JSON.parse(reply);
  return isError ? { refused: content[0].text } : JSON.parse(content[0].text);
}

test("each guided step is done only once the checker agrees", async () => {
  await visit(browser, url, async (page) => {
    const moral = page.locator(".moral");
    const begin = async (title: string) => {
      await press(page, "Next step");
      await shows(page.locator("[aria-current=step]"), title);
      assert.equal(await moral.count(), 0);
    };

    await press(page, "Check");
    await shows(moral, "opens a door that is still locked");
    await hasVerdict(page, PROPERTY, "violated");

    await begin("Guard it");
    await press(page, "Make the edit for me");
    await shows(moral, "The logic is right now");
    await hasVerdict(page, STALE, "violated");

    await begin("Meet the stale read");
    await card(page, STALE).getByRole("listbox").press("End");
    await shows(moral, "Two handlers saw Closed");
    assert.equal(
      await page.locator(".traced").textContent(),
      await card(page, STALE).locator(".current code").textContent(),
    );

    await begin("Fix it");
    await press(page, "Make the edit for me");
    await shows(moral, "no stale read stands beside it");
    assert.equal(await card(page, STALE).count(), 0);

    await begin("Delete a handler");
    await press(page, "Make the edit for me");
    await shows(moral, "inconclusive, not green");
    await shows(card(page, PROPERTY), "unimplemented-operation");

    await begin("Delete its declaration");
    await editor(page, "spec.cpp").getByText("lobby::force_open").click();
    await page.keyboard.press("Control+Shift+K");
    await shows(page.locator(".outdated"), "The sources have changed");
    await page.keyboard.press("Control+Enter");
    await shows(moral, "Code and spec agree again");
    await hasVerdict(page, PROPERTY, "holds");
    assert.equal(await page.locator(".guide .passed").count(), 6);
  });
});

test("a compile error stands in its editor's gutter, until it is mended", async () => {
  await visit(browser, url, async (page) => {
    await editor(page, "door.hpp").press("Control+End");
    await page.keyboard.insertText(`auto pair = "é<b>" + missing;`);
    await press(page, "Check");
    await shows(page.getByRole("alert").getByRole("button"), "door.hpp:12: use of undeclared identifier 'missing'");
    await page.getByRole("region", { name: "Domain" }).locator(".cm-lint-marker-error").waitFor();
    assert.deepEqual(await page.locator(".cm-lintRange-error").allTextContents(), ["missing"]);

    await page.getByRole("alert").getByRole("button").first().press("Enter");
    await page.keyboard.press("Control+z");
    await page.keyboard.press("Control+Enter");
    await hasVerdict(page, PROPERTY, "violated");
    assert.equal(await page.locator(".cm-lint-marker-error").count(), 0);
  });
});

test("edits and progress outlast a reload, and Reset step asks before it takes them back", async () => {
  await visit(browser, url, async (page) => {
    await editor(page, "handlers.cpp").pressSequentially("// mine");
    await press(page, "Next step");
    await page.reload();
    await shows(page.locator("[aria-current=step]"), "Guard it");
    await press(page, "Make the edit for me");
    await shows(editor(page, "handlers.cpp"), "// mine");
    page.once("dialog", (dialog) => dialog.accept());
    await press(page, "Reset step");
    await hasVerdict(page, PROPERTY, "violated");
    assert.equal(await page.getByText("// mine").count(), 0);
  });
});

test("deleting every write is no fix", async () => {
  await visit(browser, url, async (page) => {
    const text = (await call(page, "read_editors")).files["handlers.cpp"].replaceAll(/front_door.store\(.*?\)/g, "");
    await call(page, "edit_file", { file: "handlers.cpp", text });
    await page.getByRole("button", { name: "Fix it" }).click();
    await press(page, "Check");
    await shows(card(page, PROPERTY), "vacuous");
    assert.equal(await page.locator(".moral").count(), 0);
  });
});

test("the WebMCP tools read, edit and check", async () => {
  await visit(browser, url, async (page) => {
    assert.match((await call(page, "read_editors")).files["handlers.cpp"], /void force_open/);
    assert.match((await call(page, "read_results")).refused, /Nothing has been checked/);
    assert.equal((await call(page, "run_check")).cards[0].verdict, "violated");
    await hasVerdict(page, PROPERTY, "violated");

    const edit = (replaces: string, text: string) => call(page, "edit_file", { file: "handlers.cpp", replaces, text });
    assert.match((await edit("front_door", "")).refused, /more than once/);
    assert.match((await edit("back_door", "")).refused, /does not contain/);
    await edit("{ front_door.store(Door::Open); }", "{ nothing }");
    await shows(editor(page, "handlers.cpp"), "void force_open() { nothing }");
    assert.equal((await call(page, "read_results")).outdated, true);
    assert.equal((await call(page, "run_check")).compileErrors[0].line, 21);

    await edit("nothing", "");
    await call(page, "run_check");
    const { outcome, outdated } = await call(page, "read_results");
    assert.deepEqual({ outcome, outdated }, { outcome: "clean", outdated: false });
  });
});

test("Ctrl+Space asks for a completion, and only Tab puts it in", async () => {
  await visit(browser, url, async (page) => {
    const spec = async () => (await call(page, "read_editors")).files["spec.cpp"];
    const before = await spec();
    const ask = async () => {
      const waiting = call(page, "await_completion_request");
      await page.keyboard.press("Control+Space");
      return (await waiting).completionRequest;
    };
    await editor(page, "spec.cpp").press("Control+End");

    const lapsed = await ask();
    assert.deepEqual(lapsed, { id: lapsed.id, file: "spec.cpp", before, after: "" });
    await page.keyboard.type("//");
    assert.match((await call(page, "suggest_completion", { id: lapsed.id, text: "late" })).refused, /no longer open/);

    await call(page, "suggest_completion", { id: (await ask()).id, text: " unwanted" });
    await page.keyboard.press("Escape");
    assert.equal(await page.locator(".suggestion").count(), 0);

    await call(page, "suggest_completion", { id: (await ask()).id, text: " <b>wanted</b>" });
    await shows(page.locator(".suggestion"), "<b>wanted</b>");
    assert.equal(await spec(), `${before}//`);
    await page.keyboard.press("Tab");
    assert.equal(await spec(), `${before}// <b>wanted</b>`);

    await page.keyboard.press("Tab");
    assert.equal(await page.locator(":focus").getAttribute("aria-label"), "door.hpp");
  });
});

test("without WebMCP the page works, and says what Ctrl+Space needs", async (context) => {
  const plain = await launch();
  context.after(() => plain.close());
  await visit(plain, url, async (page) => {
    await editor(page, "spec.cpp").press("Control+Space");
    await shows(page.getByRole("status"), "need a browser with WebMCP");
    await page.keyboard.press("Control+Enter");
    await hasVerdict(page, PROPERTY, "violated");
  });
});
