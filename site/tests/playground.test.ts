// The playground's page, against a running `riffle serve`.
import assert from "node:assert/strict";
import { after, test } from "node:test";
import type { Page } from "playwright-core";
import { call, edit, editor, PROPERTY, press } from "./driver";
import { inView, PHONE } from "./looks";
import { hasVerdict, launch, shows, startPlayground, visit } from "./support";

const { url, stop } = await startPlayground();
const browser = await launch("--enable-features=WebMCP");
after(async () => {
  await browser.close();
  await stop();
});

async function fails(page: Page, reply: Promise<unknown>, reason: string) {
  await assert.rejects(reply);
  await shows(page.getByRole("status"), reason);
}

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

test("closing the tab warns of edits, and they come back from a new server on the same port", async (context) => {
  const first = await startPlayground();
  const profile = await browser.newContext();
  context.after(() => Promise.all([profile.close(), first.stop()]));
  const page = await profile.newPage();
  await page.goto(first.url);
  await editor(page, "handlers.cpp").pressSequentially("// mine");
  await first.stop();
  await press(page, "Check");
  const { port } = new URL(first.url);
  await shows(page.getByRole("alert"), `riffle serve --port ${port}`);
  await fails(page, call(page, "run_check"), "does not answer");

  const warning = page.waitForEvent("dialog");
  await page.close({ runBeforeUnload: true });
  assert.equal((await warning).type(), "beforeunload");
  await (await warning).accept();

  const second = await startPlayground({}, "--port", port);
  context.after(second.stop);
  const reopened = await profile.newPage();
  await reopened.goto(second.url);
  await shows(editor(reopened, "handlers.cpp"), "// mine");
});

/** Holds back the page's checks until the function that it gives is called. */
async function holdChecks(page: Page) {
  let release = () => {};
  const released = new Promise<void>((resolve) => {
    release = resolve;
  });
  await page.route("**/check?*", (route) => released.then(() => route.continue()));
  return release;
}

test("old cards are marked while new code is checked, and the last press of Check cancels the others", async () => {
  await visit(browser, url, async (page) => {
    await call(page, "run_check");
    await edit(page, "handlers.cpp", "front_door.store(Door::Open); }", "}");
    const release = await holdChecks(page);
    const cancelled: string[] = [];
    page.on("requestfailed", (request) => cancelled.push(request.url()));
    const first = assert.rejects(call(page, "run_check"));
    await shows(page.locator(".caveat"), "These results are old. The new code is being checked.");
    await hasVerdict(page.locator(".old"), PROPERTY, "violated");
    for (const _ of [2, 3, 4]) await Promise.all([page.waitForRequest("**/check?*"), press(page, "Check")]);
    await first;
    release();
    await hasVerdict(page, PROPERTY, "holds");
    assert.equal(cancelled.length, 3);
    assert.equal(await page.locator(".old, .caveat").count(), 0);
  });
});

test("in a narrow window, the verdict comes into view", async () => {
  await visit(
    browser,
    url,
    async (page) => {
      await press(page, "Check");
      await inView(page.locator(".run .badge"));
      await inView(page.locator(".card .badge").first());
    },
    PHONE,
  );
});

test("its messages name no option of the command", async () => {
  await visit(browser, url, async (page) => {
    await edit(
      page,
      "spec.cpp",
      "constexpr riffle::Spec",
      `constexpr riffle::Spec other{state};\nconstexpr riffle::Spec`,
    );
    await press(page, "Check");
    await shows(page.getByRole("alert"), "several specs, and the playground checks one. Keep one of: other, door");

    const text = `#include <riffle/spec.hpp>
unsigned long count;
void tick() { ++count; }
constexpr riffle::Spec endless{riffle::handler("tick").repeats(),
    riffle::invariant("any", riffle::cell<unsigned long>("count"), [](unsigned long) { return true; })};`;
    await call(page, "edit_file", { file: "spec.cpp", text });
    const { cards } = await call(page, "run_check");
    await shows(page.locator(".reason"), "The playground's limits are fixed");
    assert.doesNotMatch(JSON.stringify(cards), /--[a-z]/);
  });
});

test("the WebMCP tools read, edit and check", async () => {
  await visit(browser, url, async (page) => {
    assert.match((await call(page, "read_editors")).files["handlers.cpp"], /void force_open/);
    await fails(page, call(page, "read_results"), "Nothing has been checked");
    assert.equal((await call(page, "run_check")).cards[0].verdict, "violated");
    await hasVerdict(page, PROPERTY, "violated");

    await fails(page, edit(page, "handlers.cpp", "front_door", ""), "more than once");
    await fails(page, edit(page, "handlers.cpp", "back_door", ""), "does not contain");
    await edit(page, "handlers.cpp", "{ front_door.store(Door::Open); }", "{ nothing }");
    await shows(editor(page, "handlers.cpp"), "void force_open() { nothing }");
    assert.equal((await call(page, "read_results")).outdated, true);
    assert.equal((await call(page, "run_check")).compileErrors[0].line, 21);

    await edit(page, "handlers.cpp", "nothing", "");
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
    await fails(page, call(page, "suggest_completion", { id: lapsed.id, text: "late" }), "no longer open");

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
