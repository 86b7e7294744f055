// The pages of `riffle site` for a scan.
import assert from "node:assert/strict";
import { appendFileSync, cpSync, readdirSync, renameSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { after, test } from "node:test";
import { withSubjects } from "./large";
import { card, fileUrl, fixture, hasVerdict, launch, read, riffle, scratch, shows, visit } from "./support";

const browser = await launch();
after(() => browser.close());

const MARKUP = "<img src=x onerror=fail()>.cpp";
const cinema = scratch({ "broken.cpp": "int x = ;" });
cpSync(fixture("cinema"), cinema, { recursive: true });
renameSync(join(cinema, "screening.cpp"), join(cinema, MARKUP));
assert.equal(riffle(cinema, "scan", MARKUP, "takings.cpp", "broken.cpp", "--output", "scan.json").status, 1);
const scan = JSON.parse(read(cinema, "scan.json"));

function siteOf(artifact: object, ...words: string[]): string {
  const folder = scratch({ "scan.json": JSON.stringify(artifact) });
  const { status, stderr } = riffle(cinema, "site", join(folder, "scan.json"), "--output", folder, ...words);
  assert.equal(status, 0, stderr);
  return folder;
}

test("the overview has findings first, and each leads to its trace and its source", async () => {
  await visit(browser, fileUrl(siteOf(scan), "index.html"), async (page) => {
    await shows(page.locator(".run"), "2 subjects: 1 proved, 1 faulty");
    assert.deepEqual(await page.locator(".badge").allTextContents(), [
      "gate fails",
      "likely",
      "faulty",
      "proved",
      "skipped",
    ]);
    await shows(page.locator(".scanned .path"), MARKUP);
    assert.equal(await page.locator("img").count(), 0);

    await page.getByRole("link", { name: "serializable in Screening" }).click();
    const finding = card(page, scan.findings[0].id);
    await hasVerdict(page, scan.findings[0].id, "likely");
    await finding.getByRole("option", { name: /stale read/ }).click();
    await shows(finding.locator(".source .current"), "return seats_;");
    await hasVerdict(page, "data-race-free", "holds");
    assert.equal(await page.locator("img").count(), 0);

    await page.getByRole("link", { name: "All subjects" }).click();
    await page.getByRole("link", { name: "Takings" }).click();
    await shows(page.locator(".scope"), "Takings::cash_up");
  });
});

test("a thousand subjects share their sources, and can be filtered", async () => {
  const folder = siteOf(withSubjects(scan, 1000));
  assert.equal(readdirSync(join(folder, "specs")).filter((name) => name.startsWith("source-")).length, 3);
  await visit(browser, fileUrl(folder, "index.html"), async (page) => {
    const subjects = page.getByRole("region", { name: "Subjects" });
    await subjects.getByRole("button", { name: "Show all 1000" }).click();
    await shows(subjects, "Takings999");
    await page.getByRole("searchbox").fill("LIKELY screening998");
    await shows(subjects, "Subjects (1)");
    await page.getByRole("link", { name: "serializable in Screening998" }).click();
    await hasVerdict(page, "998", "likely");
  });
});

test("a damaged scan is refused", () => {
  writeFileSync(join(cinema, "bad.json"), JSON.stringify({ ...scan, subjects: [] }));
  const { status, stderr } = riffle(cinema, "site", "bad.json", "--output", "out");
  assert.equal(status, 2);
  assert.match(stderr, /bad.json: findings\[0\] is of no violated card/);
});

test("no source is quoted with --no-sources, and a change shows on every page", async () => {
  appendFileSync(join(cinema, "takings.cpp"), "\n");
  const folder = siteOf(scan, "--no-sources");
  assert.ok(readdirSync(join(folder, "specs")).every((name) => !read(folder, "specs", name).includes("--seats_")));
  for (const path of ["index.html", "specs/screening.html"]) {
    await visit(browser, fileUrl(folder, path), (page) => shows(page.locator(".notice"), "Out of date"));
  }
});
