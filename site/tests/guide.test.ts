// The playground's guided steps.
import assert from "node:assert/strict";
import { after, test } from "node:test";
import type { Page } from "playwright-core";
import { call, edit, editor, PROPERTY, press, STALE } from "./driver";
import { DESKTOP, inView } from "./looks";
import { card, hasVerdict, launch, shows, startPlayground, visit } from "./support";

const { url, stop } = await startPlayground();
const browser = await launch("--enable-features=WebMCP");
after(async () => {
  await browser.close();
  await stop();
});

const FORCED = "{ front_door.store(Door::Open); }";

/** With the files that the step starts from, checked. */
async function startAt(page: Page, title: string) {
  await page.getByRole("button", { name: title }).click();
  await press(page, "Reset step");
  await page.locator(".results[aria-busy=false] .run").waitFor();
}

async function isNotDone(page: Page, missing: string) {
  await shows(page.locator(".missing"), missing);
  assert.equal(await page.locator(".moral, [aria-current] .passed").count(), 0);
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
    await shows(page.locator(".caveat"), "The sources have changed");
    await page.keyboard.press("Control+Enter");
    await shows(moral, "Code and spec agree again");
    await hasVerdict(page, PROPERTY, "holds");
    assert.equal(await page.locator(".guide .passed").count(), 6);
  });
});

test("an edit that only silences the checker is no solution, and the step says what is missing", async () => {
  await visit(browser, url, async (page) => {
    page.on("dialog", (dialog) => dialog.accept());
    const swapped = "{ if (can_move(Door::Open, front_door.load())) front_door = Door::Open; }";
    for (const [step, file, replaces, text, missing] of [
      ["Guard it", "handlers.cpp", FORCED, swapped, "force_open never moves the door"],
      ["Guard it", "handlers.cpp", FORCED, "{}", "force_open never moves the door"],
      ["Guard it", "spec.cpp", "can_move(from, to)", "true", "changed the test of only-legal-moves"],
      ["Fix it", "door.hpp", "return (", "return true || (", "changed can_move"],
      ["Fix it", "handlers.cpp", "front_door = Door::Open;", "", "force_open never moves the door"],
      [
        "Delete a handler",
        "handlers.cpp",
        "void open_door() { move_to(Door::Open); }",
        "",
        "You have deleted open_door",
      ],
      ["Delete its declaration", "spec.cpp", `riffle::handler("lobby::open_door").instances(1),`, "", "still declares"],
    ] as const) {
      await startAt(page, step);
      await edit(page, file, replaces, text);
      await call(page, "run_check");
      await isNotDone(page, missing);
    }
  });
});

test("an edit after a clean check undoes the step, and so does Reset step", async () => {
  await visit(browser, url, async (page) => {
    await press(page, "Check");
    await page.locator(".moral").waitFor();
    await press(page, "Reset step");
    await page.locator(".empty").waitFor();
    assert.equal(await page.locator(".moral, .passed").count(), 0);

    await page.getByRole("button", { name: "Fix it" }).click();
    await press(page, "Make the edit for me");
    await page.locator(".moral").waitFor();
    await editor(page, "handlers.cpp").press("x");
    await isNotDone(page, "has not been checked");
    await page.keyboard.press("Control+z");
    await page.locator(".moral").waitFor();
    await press(page, "Reset step");
    await isNotDone(page, `${STALE} is violated`);
  });
});

test("after a fix with a mutex at step 2, step 3 still shows a stale read, and the fix stays", async () => {
  const text = `#include <mutex>
#include "door.hpp"
namespace lobby {
Door front_door = Door::Locked;
std::mutex mutex;
void move_to(Door to) { std::lock_guard lock(mutex); if (can_move(front_door, to)) front_door = to; }
void unlock_door() { move_to(Door::Closed); }
void open_door() { move_to(Door::Open); }
void force_open() { move_to(Door::Open); }
}`;
  await visit(
    browser,
    url,
    async (page) => {
      await press(page, "Next step");
      await call(page, "edit_file", { file: "handlers.cpp", text });
      await press(page, "Check");
      await shows(page.locator(".moral"), "The logic is right now");

      await press(page, "Next step");
      await shows(page.locator(".caveat"), "Your code has no stale read");
      await card(page, STALE).getByRole("listbox").press("End");
      await shows(page.locator(".moral"), "Two handlers saw Closed");
      await inView(card(page, STALE).locator(".line.current"));
      assert.equal(await page.locator(".traced").count(), 0);

      await press(page, "Next step");
      await shows(page.locator(".moral"), "no stale read stands beside it");
      assert.equal(await card(page, STALE).count(), 0);
      await shows(editor(page, "handlers.cpp"), "std::lock_guard");
    },
    DESKTOP,
  );
});
