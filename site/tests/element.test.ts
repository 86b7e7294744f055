// <riffle-cards> in somebody else's page, and in riffle's own manual.
import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { once } from "node:events";
import { existsSync, readFileSync } from "node:fs";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { join } from "node:path";
import { after, test } from "node:test";
import { card, check, fixture, hasVerdict, launch, read, root, scratch, shows, site, visit } from "./support";

const coupons = fixture("coupons");
const artifact = check(coupons, "spec.cpp", "racy.cpp");
const json = JSON.stringify(artifact);
const STALE = "stale-read:never-overused";

const files = new Map([
  ["/riffle-cards.js", read(site(coupons, [artifact]), "riffle-cards.js")],
  ["/verdicts.json", `\uFEFF${json}`],
  ["/cut.json", json.slice(0, 100)],
  ["/newer.json", JSON.stringify({ ...artifact, schemaVersion: 2 })],
  ["/damaged.json", JSON.stringify({ ...artifact, cards: [{ name: "a" }] })],
  ["/edited/racy.cpp", "// edited"],
  ...artifact.inputs.map(({ path }) => [`/src/${path}`, read(coupons, path)] as const),
]);
const manual = scratch();
const server = createServer((request, response) => {
  const path = request.url ?? "";
  const file = join(manual, path);
  const body = files.get(path) ?? (existsSync(file) ? readFileSync(file) : undefined);
  response.writeHead(body === undefined ? 404 : 200).end(body);
}).listen(0, "127.0.0.1");
await once(server, "listening");
const origin = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
const browser = await launch();
after(async () => {
  await browser.close();
  server.close();
});

function hostPage(body: string): string {
  const path = `/page-${files.size}.html`;
  files.set(path, `<!doctype html><style>h3 { display: none }</style><script src="riffle-cards.js"></script>${body}`);
  return origin + path;
}

test("one script and an artifact give the cards, untouched by the page's styles", async () => {
  await visit(browser, hostPage(`<riffle-cards src="verdicts.json"></riffle-cards>`), async (page) => {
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

test("the manual builds with MkDocs, and its tour has the checker's cards beside the sources", async () => {
  const words = ["build", "--strict", "--config-file", join(root, "site/docs/mkdocs.yml"), "--site-dir", manual];
  const built = spawnSync("mkdocs", words, { encoding: "utf8" });
  assert.equal(built.status, 0, built.error?.message ?? built.stderr);
  await visit(browser, `${origin}/tour.html`, async (page) => {
    await hasVerdict(page.locator("#day-0-cards"), "only-legal-steps", "inconclusive");
    await hasVerdict(page.locator("#unguarded-cards"), "only-legal-steps", "violated");
    await hasVerdict(page.locator("#guarded-cards"), "stale-read:only-legal-steps", "violated");
    await hasVerdict(page.locator("#fixed-cards .group.holds"), "only-legal-steps", "holds");
    await shows(page.locator(".tabbed-block"), "compare_exchange_weak");
  });
});
