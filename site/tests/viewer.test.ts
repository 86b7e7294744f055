// Stepping through a trace, in Chromium and in Firefox.
import assert from "node:assert/strict";
import { after, test } from "node:test";
import { DESKTOP, inView, PHONE } from "./looks";
import { card, check, fixture, launch, launchFirefox, pageOf, shows, visit } from "./support";

const coupons = fixture("coupons");
const couponsPage = pageOf(coupons, check(coupons, "spec.cpp", "racy.cpp"));
const submission = fixture("submission");
const submissionPage = pageOf(submission, check(submission, "spec.cpp", "guarded.cpp"));
const STALE = "stale-read:never-overused";

const chromium = await launch();
const firefox = await launchFirefox();
after(() => Promise.all([chromium.close(), firefox.close()]));

for (const [name, browser] of Object.entries({ chromium, firefox })) {
  test(`${name}: the keys move the step, the source line and the values together`, async () => {
    await visit(browser, couponsPage, async (page) => {
      await page.locator(".group.violated .scope summary").click();
      await shows(page.locator(".group.violated .scope"), "All requests concern one shop::Coupon.");
      const trace = card(page, STALE);
      assert.deepEqual(await trace.locator(".lane-head").allTextContents(), ["Aredeem[0]", "Bredeem[1]"]);
      await trace.getByRole("button", { name: "Next" }).focus();
      await page.keyboard.press("Tab");
      await page.keyboard.press("Tab");
      assert.equal(await trace.locator("[role=listbox]:focus").count(), 1);
      for (const [key, step, line, value] of [
        ["ArrowDown", "Step 2 of", "return uses_left_;", "uses_left_1"],
        ["End", "Step 13 of 13", "--uses_left_;", "0 → -1"],
        ["ArrowDown", "Step 13 of 13", "--uses_left_;", "0 → -1"],
        ["ArrowUp", "Step 12 of", "--uses_left_;", "uses_left_0"],
        ["Home", "Step 1 of", "lock(mutex_);", "uses_left_1"],
      ] as const) {
        await page.keyboard.press(key);
        await shows(trace.locator(".position"), step);
        await shows(trace.locator(".line.current"), line);
        await shows(trace.locator(".values"), value);
      }
    });
  });

  for (const [device, size] of Object.entries({ desktop: DESKTOP, phone: PHONE })) {
    test(`${name}: on a ${device}, Next keeps the step, its line and its value in view`, async () => {
      await visit(
        browser,
        submissionPage,
        async (page) => {
          const trace = card(page, "stale-read:only-legal-steps");
          const next = trace.getByRole("button", { name: "Next" });
          for (let step = 2; step <= 6; ++step) {
            await next.click();
            await shows(trace.locator(".position"), `Step ${step} of`);
            for (const part of ["[aria-selected=true] .chip", ".line.current", ".touched dd >> nth=0", ".position"]) {
              await inView(trace.locator(part));
            }
          }
        },
        size,
      );
    });
  }
}

test("the keys still step after a click on the source, whose text can be selected", async () => {
  await visit(chromium, couponsPage, async (page) => {
    const trace = card(page, STALE);
    await trace.locator(".line.current .keyword").first().dblclick();
    assert.equal(await page.evaluate(() => String(getSelection()).trim()), "const");
    await page.keyboard.press("ArrowDown");
    await shows(trace.locator(".position"), "Step 2 of");
    await trace.locator(".narration").click();
    await page.keyboard.press("ArrowDown");
    await shows(trace.locator(".position"), "Step 3 of");
  });
});
