// <riffle-cards> in somebody else's page.
import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { after, test } from "node:test";
import { titleStandsOut } from "./looks";
import { card, check, fixture, hasVerdict, launch, read, scratch, serve, shows, site, visit } from "./support";

const coupons = fixture("coupons");
const artifact = check(coupons, "spec.cpp", "racy.cpp");
const json = JSON.stringify(artifact);
const STALE = "stale-read:never-overused";

const folder = scratch({
  "riffle-cards.js": read(site(coupons, [artifact]), "riffle-cards.js"),
  "verdicts.json": `\uFEFF${json}`,
  "cut.json": json.slice(0, 100),
  "newer.json": JSON.stringify({ ...artifact, schemaVersion: 2 }),
  "damaged.json": JSON.stringify({ ...artifact, cards: [{ name: "a" }] }),
  "edited/racy.cpp": "// edited",
  ...Object.fromEntries(artifact.inputs.map(({ path }) => [`src/${path}`, read(coupons, path)])),
});
const origin = await serve(folder);
const browser = await launch();
after(() => browser.close());

const SCRIPT = `<script src="riffle-cards.js"></script>`;
const CARDS = `<riffle-cards src="verdicts.json"></riffle-cards>`;
let pages = 0;

function hostPage(body: string, head = SCRIPT): string {
  const name = `page-${++pages}.html`;
  writeFileSync(
    join(folder, name),
    `<!doctype html><meta charset="utf-8"><style>h3 { display: none }</style>${head}${body}`,
  );
  return `${origin}/${name}`;
}

test("one script and an artifact give the cards, untouched by the page's styles", async () => {
  await visit(browser, hostPage(CARDS), async (page) => {
    await hasVerdict(page, STALE, "violated");
    assert.ok(await card(page, STALE).getByRole("heading").isVisible());
    await shows(card(page, STALE).locator(".source"), "The text of coupons.hpp is not on this page");
  });
});

test("with sources it shows the lines, and notices a change", async () => {
  const url = hostPage(`<riffle-cards id="same" src="verdicts.json" sources="src"></riffle-cards>
    <riffle-cards id="edited" src="verdicts.json" sources="edited/"></riffle-cards>`);
  await visit(browser, `${url}#spec=same&card=${STALE}&step=13`, async (page) => {
    await shows(page.locator("#same .line.current"), "--uses_left_;");
    await shows(page.locator("#edited .notice"), "Changed since the run: racy.cpp");
    await shows(page.locator("#edited .position"), "Step 1 of");
    assert.equal(await page.locator("#same").getByText("sources changed").count(), 0);
  });
});

test("brief folds the built-in cards, unless a link names one", async () => {
  const url = hostPage(`<riffle-cards src="verdicts.json" brief></riffle-cards>`);
  await visit(browser, url, async (page) => {
    await hasVerdict(page, STALE, "violated");
    assert.equal(await card(page, "deadlock-free").count(), 0);
    await page.goto(`${url}#spec=coupons&card=deadlock-free`);
    await hasVerdict(page, "deadlock-free", "holds");
  });
});

test("it says why it cannot show a file, and recovers when src changes", async () => {
  await visit(browser, hostPage("<riffle-cards></riffle-cards>"), async (page) => {
    const point = (src: string) =>
      page.locator("riffle-cards").evaluate((cards, to) => cards.setAttribute("src", to), src);
    for (const [src, message] of [
      ["absent.json", "answered 404"],
      ["cut.json", "cut short"],
      ["newer.json", "schema version 2"],
      ["damaged.json", "damaged"],
    ] as const) {
      await point(src);
      await shows(page.getByRole("alert"), message);
    }
    await point("verdicts.json");
    await hasVerdict(page, STALE, "violated");
  });
});

test("it has a width in a flex box, a grid and a float", async () => {
  const holders = [
    "display: flex",
    "display: flex; flex-flow: column; align-items: center",
    "display: grid; justify-items: start",
  ];
  const body = [...holders, "float: left"].map((style) => `<div style="${style}">${CARDS}</div>`).join("");
  await visit(browser, hostPage(body), async (page) => {
    const widths = await page.locator("riffle-cards").evaluateAll((all) => all.map((one) => one.clientWidth));
    assert.deepEqual(widths, [1344, 1344, 1344, 300]);
  });
});

test("it follows the colours of a page that has no color-scheme, unless it has a theme", async () => {
  const styles = `<style>
    .dark { background: oklch(20% 0 0) } .picture { background: linear-gradient(#000, #222); color: #eee }
  </style>`;
  const themed = `<riffle-cards src="verdicts.json" theme="light"></riffle-cards>`;
  await visit(browser, hostPage(`${styles}<body class="dark"><main>${CARDS}${themed}</main>`), async (page) => {
    const cards = page.locator("riffle-cards");
    await titleStandsOut(cards.first(), "dark");
    await titleStandsOut(cards.last(), "light");
    for (const [name, look] of [
      ["", "light"],
      ["picture", "dark"],
    ] as const) {
      await page.evaluate((name) => document.body.setAttribute("class", name), name);
      await titleStandsOut(cards.first(), look);
    }
  });
});

test("a link to a step leads there each time, also under <base href>", async () => {
  const body = `<a href="page-${pages + 1}.html#spec=coupons&card=${STALE}&step=5">Fifth</a>${CARDS}`;
  const url = hostPage(body, `<base href="/">${SCRIPT}`);
  await visit(browser, url, async (page) => {
    const position = card(page, STALE).locator(".position");
    await position.waitFor();
    for (const _ of ["first", "again"]) {
      await page.getByRole("link", { name: "Fifth" }).click();
      await shows(position, "Step 5 of");
      await page.keyboard.press("ArrowDown");
      await shows(position, "Step 6 of");
    }
    await page.getByRole("link", { name: "Link to this step" }).click();
    await page.waitForURL(`${url}#spec=coupons&card=${STALE}&step=6`);
  });
});

test("a run that is set before the script has loaded is shown, and so is the next", async () => {
  const early = `<script>document.querySelector("riffle-cards").run = { artifact: ${json}, sources: {} }</script>`;
  await visit(browser, hostPage(`<riffle-cards brief></riffle-cards>${early}${SCRIPT}`, ""), async (page) => {
    await hasVerdict(page, STALE, "violated");
    const next = { artifact: { ...artifact, spec: "next" }, sources: {} };
    await page.locator("riffle-cards").evaluate((cards, run) => void Object.assign(cards, { run }), next);
    await shows(page.locator(".run h2"), "next");
  });
});
