// What the pages say of a run as a whole: its gate, its row of the overview and its mutants.
import assert from "node:assert/strict";
import { join } from "node:path";
import { after, test } from "node:test";
import type { Mutant } from "../cards/artifact";
import { DESKTOP, inView } from "./looks";
import { card, check, fileUrl, fixture, launch, pageOf, riffle, scratch, shows, site, visit } from "./support";

const browser = await launch();
after(() => browser.close());

const folder = scratch({
  "spec.cpp": `#include <atomic>
#include <riffle/spec.hpp>
std::atomic<int> level, spare;
void elsewhere();
void fill() { level = 1; }
void never() { if (level == 7) level = 8; }
void drain() { elsewhere(); }
void add() { level = level + 1; }
constexpr auto low = riffle::invariant("low", riffle::cell<int>("level"), [](int level) { return level < 9; });
constexpr auto idle = riffle::step("idle", riffle::cell<int>("spare"), [](int, int) { return true; });
constexpr riffle::Spec open{riffle::handler("fill").instances(1), riffle::handler("never"), riffle::handler("drain"), low};
constexpr riffle::Spec covered{riffle::handler("fill").instances(1), riffle::handler("never").after("fill"), idle, low};
constexpr riffle::Spec bare{riffle::handler("never")};
constexpr riffle::Spec racing{riffle::handler("add"), low};`,
});
const run = (spec: string, ...words: string[]) => check(folder, "spec.cpp", "--spec", spec, ...words);

for (const [spec, options, reasons, atFault] of [
  ["open", ["--require-all"], ["low is inconclusive"], "low"],
  ["covered", ["--strict-coverage"], ["the write of level at spec.cpp:6 never ran", "idle is vacuous"], "idle"],
  ["bare", ["--require-all"], ["the spec declares no property"], undefined],
  ["racing", ["--require-holds", "race-free:level"], ["race-free:level is violated"], "race-free:level"],
] as const) {
  test(`a run that fails under ${options[0]} is shown as failing, because ${reasons[0]}`, async () => {
    const output = site(folder, [run(spec, ...options)]);
    await visit(browser, fileUrl(output, "index.html"), async (page) => {
      const saysWhy = async (within: string) => {
        await shows(page.locator(`${within} .title .badge.violated`), "gate fails");
        for (const reason of reasons) await shows(page.locator(`${within} .objections`), reason);
      };
      await shows(page.locator(".run"), "0 of 1 spec clean, 1 failing");
      await saysWhy(".summary.violated");
      await page.getByRole("link", { name: spec, exact: true }).click();
      await page.locator("riffle-cards").evaluate((cards) => cards.setAttribute("brief", ""));
      await page.locator(".rest").waitFor();
      await saysWhy(".run");
      if (atFault) await shows(card(page.locator(".group.violated"), atFault), "fails the gate");
    });
  });
}

test("the same run without the option is not shown as failing", async () => {
  await visit(browser, pageOf(folder, run("open")), async (page) => {
    await shows(page.locator(".run .badge"), "inconclusive");
    assert.equal(await page.locator(".objections, .group.violated").count(), 0);
  });
});

const submission = fixture("submission");
const guarded = check(submission, "spec.cpp", "guarded.cpp");

test("five failing specs fit a laptop's window", async () => {
  const violated = guarded.cards.filter(({ verdict, gates }) => verdict === "violated" && gates);
  const more = [1, 2, 3, 4, 5].flatMap((copy) => violated.map((one) => ({ ...one, name: `a-long-property-${copy}` })));
  const five = [1, 2, 3, 4, 5].map((copy) => ({ ...guarded, spec: `spec${copy}`, cards: [...guarded.cards, ...more] }));
  await visit(browser, fileUrl(site(submission, five), "index.html"), (page) => inView(card(page, "spec5")), DESKTOP);
});

test("two runs of one spec are told apart by their sources and their files", async () => {
  const saved = scratch({
    "ci/old/verdicts.json": JSON.stringify(guarded),
    "ci/new/verdicts.json": JSON.stringify(guarded),
    "ci/other.json": JSON.stringify({ ...guarded, command: { ...guarded.command, sources: ["<b>.cpp"] } }),
  });
  const files = ["old/verdicts.json", "new/verdicts.json", "other.json"];
  assert.equal(
    riffle(submission, "site", ...files.map((file) => join(saved, "ci", file)), "--output", saved).status,
    0,
  );
  await visit(browser, fileUrl(saved, "index.html"), async (page) => {
    await page.getByRole("article").first().waitFor();
    assert.deepEqual(await page.locator(".title .path").allTextContents(), [
      ...["guarded.cpp", files[0]],
      ...["guarded.cpp", files[1]],
      ...["<b>.cpp", files[2]],
    ]);
  });
});

test("mutants say what the gate would catch, and an undecided one is neither caught nor missed", async () => {
  const at = (line: number) => ({ file: "spec.cpp", line, column: 1 });
  const mutants: Mutant[] = [
    { change: "without the notify", at: at(3), caught: true, by: ["low"] },
    { change: "without the lock", at: at(5), caught: false, by: [] },
    { change: "without the <b>join", at: at(6), caught: false, by: [], undecided: true },
  ];
  const sentence =
    "This gate catches 1 of 3 broken safeguards; not the lock at spec.cpp:5; undecided: the <b>join at spec.cpp:6.";
  const plain = run("covered");
  await visit(browser, fileUrl(site(folder, [{ ...plain, mutants }, plain]), "index.html"), async (page) => {
    await shows(page.getByRole("article").first(), sentence);
    assert.doesNotMatch(await page.getByRole("article").last().innerText(), /safeguard/);
    await page.getByRole("link", { name: "covered" }).first().click();
    await page.locator("riffle-cards").getByText(sentence).click();
    await shows(page.locator(".mutants li").first(), "void fill()");
    assert.deepEqual(await page.locator(".mutants .badge").allTextContents(), ["not caught", "undecided", "caught"]);
    await shows(page.locator(".mutants li").last(), "by low");
  });
});
