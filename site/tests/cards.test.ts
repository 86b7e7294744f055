// The pages of `riffle site`, opened from files.
import assert from "node:assert/strict";
import { appendFileSync, cpSync } from "node:fs";
import { join } from "node:path";
import { after, test } from "node:test";
import type { Artifact } from "../cards/artifact";
import { withCards, withSteps } from "./large";
import { inView } from "./looks";
import { card, check, fileUrl, fixture, hasVerdict, launch, pageOf, scratch, shows, site, visit } from "./support";

const browser = await launch();
after(() => browser.close());

const submission = fixture("submission");
const guarded = check(submission, "spec.cpp", "guarded.cpp");
const guardedPage = pageOf(submission, guarded);
const STALE = "stale-read:only-legal-steps";

test("the overview lists each spec, the worst first, and links to its cards", async () => {
  const fixed = check(submission, "spec.cpp", "compare_exchange.cpp");
  const dayZero = check(submission, "spec.cpp");
  await visit(browser, fileUrl(site(submission, [fixed, dayZero, guarded]), "index.html"), async (page) => {
    await shows(page.locator(".run"), "1 of 3 specs clean");
    const outcomes = await page.locator(".title .badge").allTextContents();
    assert.deepEqual(outcomes, ["counterexample", "inconclusive", "clean"]);
    assert.equal(await page.getByRole("article").first().getByText("only-legal-steps", { exact: true }).count(), 0);
    await page.getByRole("link", { name: STALE }).click();
    await hasVerdict(page, STALE, "violated");
    await page.getByRole("link", { name: "All specs" }).click();
    await page.getByRole("link", { name: "submission" }).nth(1).click();
    await hasVerdict(page, "only-legal-steps", "inconclusive");
    await shows(card(page, "only-legal-steps"), "unimplemented-operation: Handler 'agora::start_processing'");
  });
});

test("the bound names a constraint that held states back, and raised keys", async () => {
  const window = fixture("acceptance/values/constraint-bounds-counter");
  await visit(browser, pageOf(window, check(window, "spec.cpp", "fixed.cpp", "--spec", "endless")), (page) =>
    shows(page.locator(".scope"), "within first-six-frames, 12 states held back"),
  );
  const keys = fixture("probes/raised-counts");
  await visit(browser, pageOf(keys, check(keys, "spec.cpp", "code.cpp", "--spec", "three_keys")), (page) =>
    shows(page.locator(".scope"), "3 keys"),
  );
});

test("submission: a stale read shares its property's frame, which is not a pass", async () => {
  await visit(browser, guardedPage, async (page) => {
    const frame = page.locator(".group.violated");
    await hasVerdict(frame, "only-legal-steps", "holds");
    await hasVerdict(frame, STALE, "violated");
    await shows(card(frame, "only-legal-steps"), "not a pass");
    await shows(frame.locator(".excerpt"), "from == to || can_transition(from, to); }),");
    await shows(frame.locator(".scope"), "agora::start_processing ×2");
    await shows(frame.locator(".scope"), "verified");
    await shows(card(frame, STALE), "one compare-exchange");
    await hasVerdict(page.locator(".group.holds"), "terminal-is-final", "holds");
  });
});

test("door: the diagram marks the offending move alone", async () => {
  const door = fixture("door");
  await visit(browser, pageOf(door, check(door, "spec.cpp", "forced.cpp", "--spec", "forced")), async (page) => {
    await hasVerdict(page, "only-legal-moves", "violated");
    await shows(card(page, "only-legal-moves").locator(".line.current"), "void force_open()");
    const diagram = page.getByRole("region", { name: "Transitions" }).getByRole("img");
    const words = (await diagram.getAttribute("aria-label")) ?? "";
    assert.match(words, /Locked to Open \(illegal\)/);
    assert.match(words, /Locked to Closed(,|$)/);
    assert.equal(await diagram.locator(".illegal .cross").count(), words.split("(illegal)").length - 1);
    assert.deepEqual((await diagram.locator("text").allTextContents()).sort(), ["Closed", "Locked", "Open"]);
  });
});

test("the stale read is drawn from the read to the write that used it", async () => {
  await visit(browser, guardedPage, async (page) => {
    const trace = card(page, STALE);
    const arc = await trace.locator(".stale-arc").boundingBox();
    const from = await trace.getByRole("option", { name: /read .*Received, stale read/ }).boundingBox();
    const to = await trace.getByRole("option", { name: /BriefReady → Processing, uses step/ }).boundingBox();
    assert.ok(arc && from && to);
    assert.ok(arc.y > from.y && arc.y < from.y + from.height);
    assert.ok(arc.y + arc.height > to.y && arc.y + arc.height < to.y + to.height);
  });
});

test("a step's link opens that step, even of a trace that starts closed", async () => {
  const name = "race-free:agora::submission_state";
  let link = "";
  await visit(browser, guardedPage, async (page) => {
    await card(page, name).getByText("Trace of").press("Enter");
    await card(page, name).getByRole("option").nth(2).click();
    await shows(card(page, name).locator(".position"), "Step 3 of");
    link = (await card(page, name).getByRole("link", { name: "Link to this step" }).getAttribute("href")) ?? "";
  });
  await visit(browser, link, async (page) => {
    await shows(card(page, name).locator(".position"), "Step 3 of");
    await page.keyboard.press("ArrowUp");
    await shows(card(page, name).locator(".position"), "Step 2 of");
  });
});

test("a lasso's cycle is marked", async () => {
  const folder = scratch({
    "spec.cpp": `#include <atomic>
#include <riffle/spec.hpp>
std::atomic<int> phase;
void start() { phase = 1; }
void flip() { phase = 2; phase = 1; }
constexpr auto cell = riffle::cell<int>("phase");
constexpr riffle::Spec lasso{riffle::handler("start").instances(1),
    riffle::handler("flip").instances(1).after("start").repeats(),
    riffle::predicate("done", cell, [](int value) { return value == 3; }), riffle::ltl("ends", "<> done")};`,
  });
  const artifact = check(folder, "spec.cpp");
  const trace = artifact.cards.find(({ name }) => name === "ends")?.trace;
  assert.ok(trace?.loopStart);
  const { loopStart, steps } = trace;
  await visit(browser, pageOf(folder, artifact), async (page) => {
    const lasso = card(page, "ends");
    await shows(lasso.locator(".cycle"), "repeats for ever");
    assert.equal(await lasso.getByRole("option", { name: "in the cycle" }).count(), steps.length - loopStart);
    await lasso.getByRole("listbox").press("End");
    await shows(lasso.locator(".narration"), `goes back to step ${loopStart + 1}`);
  });
});

test("a liveness trace whose run has ended, or is stuck, does not go round", async () => {
  const folder = scratch({
    "spec.cpp": `#include <atomic>
#include <mutex>
#include <riffle/spec.hpp>
std::atomic<int> phase;
std::mutex mutex;
void start() { phase = 1; }
void hang() { mutex.lock(); mutex.lock(); }
constexpr auto done = riffle::predicate("done", riffle::cell<int>("phase"), [](int value) { return value == 3; });
constexpr riffle::Spec ended{riffle::handler("start").instances(1), done, riffle::ltl("ends", "<> done")};
constexpr riffle::Spec stuck{riffle::handler("start"), riffle::handler("hang"), done, riffle::ltl("ends", "<> done")};`,
  });
  for (const spec of ["ended", "stuck"]) {
    await visit(browser, pageOf(folder, check(folder, "spec.cpp", "--spec", spec)), async (page) => {
      await card(page, "ends").getByRole("listbox").press("End");
      await shows(card(page, "ends").locator(".narration"), "Nothing changes after this.");
      assert.doesNotMatch(await card(page, "ends").innerText(), /goes back|repeats/);
    });
  }
});

for (const [name, cell, expected] of [
  ["objects/queue-size", "Outbox::pending_", ["0", "1", "2"]],
  ["threads/async-future", "pages", ["0", "5", "2"]],
] as const) {
  test(`${name}: the insides of a library's object do not pass for its value`, async () => {
    const folder = fixture(`acceptance/${name}`);
    await visit(browser, pageOf(folder, check(folder, "spec.cpp", "racy.cpp")), async (page) => {
      const viewer = page.getByRole("region", { name: "Trace of stale-read:" });
      const seen: string[] = [];
      await viewer.waitFor();
      for (const step of await viewer.getByRole("option").all()) {
        await step.dispatchEvent("click");
        assert.deepEqual(await viewer.locator(".values dt").allTextContents(), [cell]);
        seen.push(await viewer.locator(".values b").innerText());
      }
      assert.deepEqual(
        seen.filter((value, index) => value !== seen[index - 1]),
        expected,
      );
      assert.doesNotMatch(await viewer.getByRole("listbox").innerText(), /\bset\b|→ -1/);
    });
  });
}

test("an inconclusive card lists all its blockers, each with its place and its line for the spec", async () => {
  const folder = scratch({
    "code.cpp": `int stock = 2;
void audit(); void send(); void count(); void flush();
void buy() { audit(); send(); count(); flush(); __sync_fetch_and_sub(&stock, 1); }
void refill() { stock = 5; }`,
    "spec.cpp": `#include <riffle/spec.hpp>
constexpr riffle::Spec shop{riffle::handler("buy"),
  riffle::invariant("p", riffle::cell<int>("stock"), [](int left) { return left >= 0; })};`,
  });
  await visit(browser, pageOf(folder, check(folder, "spec.cpp", "code.cpp")), async (page) => {
    const property = card(page, "p");
    await shows(property.locator(".blocker").first(), "void refill() { stock = 5; }");
    await property.getByText("2 more reasons").click();
    await property.locator(".spec-line").nth(4).waitFor();
    assert.deepEqual(await property.locator(".spec-line").allInnerTexts(), [
      'riffle::handler("refill"),',
      ...["audit", "send", "count", "flush"].map((name) => `riffle::ignore("${name}"),`),
    ]);
  });
});

test("an arrow leads from a write to the read that misses it, which changes no value", async () => {
  const folder = fixture("acceptance/weak/flags-and-fences");
  const artifact = check(folder, "spec.cpp", "code.cpp", "--", "-DFENCE=std::memory_order_acq_rel");
  await visit(browser, pageOf(folder, artifact), async (page) => {
    const property = card(page, "one-enters");
    const read = property.getByRole("option", { name: /reads false, though step 1 has written true/ });
    await read.click();
    await shows(read, "misses step 1");
    assert.doesNotMatch(await property.locator(".values").innerText(), /false/);
    const [arrow, from, to] = await Promise.all(
      [property.locator(".lag-arrow"), property.locator(".chip").first(), read.locator(".chip")].map((one) =>
        one.boundingBox(),
      ),
    );
    assert.ok(arrow && from && to);
    assert.ok(Math.abs(arrow.y - from.y - from.height) < 3 && Math.abs(arrow.y + arrow.height - to.y) < 14);
    assert.ok(arrow.x < from.x + from.width && arrow.x + arrow.width > to.x);
  });
});

test("a deadlock ends with the steps that are stuck", async () => {
  const folder = scratch({
    "spec.cpp": `#include <mutex>
#include <riffle/spec.hpp>
std::mutex left, right;
void east() { std::lock_guard first(left), second(right); }
void west() { std::lock_guard first(right), second(left); }
constexpr riffle::Spec crossed{riffle::handler("east").instances(1), riffle::handler("west").instances(1)};`,
  });
  await visit(browser, pageOf(folder, check(folder, "spec.cpp")), async (page) => {
    await hasVerdict(page, "deadlock-free", "violated");
    assert.equal(await page.getByRole("option", { name: /blocked on (left|right).*, stuck/ }).count(), 2);
  });
});

test("a memory error marks the invalidation and the use, and skips minor steps", async () => {
  const folder = fixture("ferry");
  const artifact = check(folder, "spec.cpp", "ferry.cpp");
  const steps = artifact.cards.find(({ name }) => name === "memory-safe")?.trace?.steps ?? [];
  await visit(browser, pageOf(folder, artifact), async (page) => {
    const memory = card(page, "memory-safe");
    await memory.getByRole("listbox").press("End");
    await shows(memory.locator(".position"), `Step ${steps.length} of ${steps.length}`);
    assert.ok(steps.some(({ minor }) => minor));
    assert.equal(await memory.getByRole("option").count(), steps.filter(({ minor }) => !minor).length);
    assert.equal(await memory.getByRole("option", { name: /, (invalidates|fails)$/ }).count(), 2);
  });
});

test("coverage stands on the source, with the write that never ran", async () => {
  const folder = scratch({
    "spec.cpp": `#include <atomic>
#include <riffle/spec.hpp>
std::atomic<int> level;
void fill() {
  if (level == 7)
    level = 8;
}
constexpr riffle::Spec covered{riffle::handler("fill"), riffle::cell<int>("level")};`,
  });
  await visit(browser, pageOf(folder, check(folder, "spec.cpp")), async (page) => {
    const lines = page.getByRole("region", { name: "Coverage" }).locator(".line");
    await shows(lines.filter({ hasText: "level = 8" }), "never ran");
    assert.match((await lines.filter({ hasText: "level == 7" }).textContent()) ?? "", /read level [1-9]\d*×/);
  });
});

test("the filter finds an advisory card by its verdict, and gives way to a link", async () => {
  const advisory = "race-free:agora::submission_state";
  const url = pageOf(submission, { ...guarded, cards: [...guarded.cards, ...withCards(guarded, 20).cards] });
  await visit(browser, url, async (page) => {
    await page.getByRole("searchbox").fill("violated");
    await card(page, "deadlock-free").waitFor({ state: "detached" });
    await shows(card(page, advisory), "does not gate");
    await page.goto(`${url}#spec=submission&card=deadlock-free`);
    await hasVerdict(page, "deadlock-free", "holds");
  });
});

test("a link to a card or a step that is gone says so", async () => {
  await visit(browser, `${guardedPage}#spec=submission&card=%3Cb%3Egone`, async (page) => {
    await shows(page.getByRole("alert"), "This run has no card <b>gone.");
    await page.goto(`${guardedPage}#spec=submission&card=${STALE}&step=99`);
    await shows(card(page, STALE).getByRole("alert"), `no step 99 of ${STALE}`);
    await inView(page.getByRole("alert"));
  });
});

test("a card whose sources have changed says so, and quotes none of the new text", async () => {
  const folder = scratch();
  cpSync(submission, folder, { recursive: true });
  appendFileSync(join(folder, "guarded.cpp"), "// edited\n");
  await visit(browser, pageOf(folder, guarded), async (page) => {
    await shows(card(page, "terminal-is-final"), "sources changed since the run");
    await shows(card(page, STALE).locator(".source"), "guarded.cpp has changed since the run");
    assert.equal(await page.getByText("// edited").count(), 0);
  });
});

test("so does one whose sources are gone", async () => {
  await visit(browser, pageOf(scratch(), guarded), (page) =>
    shows(card(page, "terminal-is-final"), "sources not found"),
  );
});

test("markup and quotes in a name, a path and a source line show as text", async () => {
  const name = `<script>alert("a")</script> 'b' &amp;`;
  const path = `<script>"x'.cpp`;
  const line = `void set() { flag = 1; }  // </script><img src=x onerror="alert('c')"> é`;
  const folder = scratch({
    [path]: `\uFEFFint flag;\r\n${line}\r\n`,
    "spec.cpp": `#include <riffle/spec.hpp>
constexpr riffle::Spec markup{riffle::handler("set").instances(1),
    riffle::invariant(${JSON.stringify(name)}, riffle::cell<int>("flag"), [](int flag) { return flag == 0; })};`,
  });
  const spec = `</title><script>alert(1)</script>{}`;
  const output = site(folder, [{ ...check(folder, "spec.cpp", path), spec }]);
  await visit(browser, fileUrl(output, "index.html"), async (page) => {
    page.on("dialog", () => assert.fail("a script ran"));
    await page.getByRole("link", { name }).click();
    assert.equal(await card(page, name).locator("h3").textContent(), name);
    assert.equal(await card(page, name).locator(".source figcaption").textContent(), `${path}:2`);
    assert.equal(await card(page, name).locator(".current code").textContent(), line);
    assert.equal(await page.title(), `${spec} · riffle`);
    assert.equal(await page.locator("body script, img").count(), 0);
  });
});

test("an artifact of the previous release renders whole, and so does one with more fields", async () => {
  const older: Artifact = JSON.parse(
    JSON.stringify(guarded, (key, value) => (key === "staleRead" || key === "declared" ? undefined : value)),
  );
  older.coverage = { neverRun: [], vacuous: ["terminal-is-final"] };
  const newer = { ...guarded, more: [{}], cards: guarded.cards.map((one) => ({ ...one, more: 1 })) };
  for (const artifact of [older, newer]) {
    await visit(browser, pageOf(submission, artifact), async (page) => {
      await card(page, STALE).getByRole("listbox").press("End");
      await shows(card(page, STALE).locator(".values"), "BriefReady → Processing");
      assert.equal(await page.getByRole("article").count(), guarded.cards.length);
    });
  }
});

test("1,000 cards can be filtered, and the end of 2,000 steps reached", async () => {
  await visit(browser, pageOf(submission, withCards(guarded, 1000)), async (page) => {
    await shows(page.locator(".tally"), "1000 violated");
    await page.getByRole("searchbox").fill("property-999");
    await page.waitForFunction(
      () => document.querySelector("riffle-cards")?.shadowRoot?.querySelectorAll(".card").length === 1,
    );
    await hasVerdict(page, "property-999", "violated");
  });
  await visit(browser, pageOf(submission, withSteps(guarded, 2000)), async (page) => {
    await page.getByRole("listbox").press("End");
    await page.getByRole("option", { name: /^1999\./ }).click();
    await shows(page.locator(".position"), "Step 1999 of 2000");
  });
});

test("a phone's page does not scroll sideways, and shows all three lanes with each name on one line", async () => {
  const phone = { viewport: { width: 360, height: 740 } };
  const measure = () => document.documentElement.scrollWidth;
  await visit(
    browser,
    guardedPage,
    async (page) => {
      await hasVerdict(page, STALE, "violated");
      assert.equal(await page.evaluate(measure), 360);
      const chips = await card(page, STALE).locator(".chip").all();
      const boxes = await Promise.all(chips.map((chip) => chip.boundingBox()));
      assert.equal(boxes.filter((box) => box && box.x >= 0 && box.x + box.width <= 360).length, 6);
      const lines = await card(page, STALE)
        .locator(".lane-head .name")
        .evaluateAll((names) =>
          names.map((name) => name.clientHeight / Number.parseFloat(getComputedStyle(name).lineHeight)),
        );
      assert.deepEqual(lines, [1, 1, 1]);
    },
    phone,
  );
});
