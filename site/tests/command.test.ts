// `riffle site` with bad input, and with a folder that is not empty.
import assert from "node:assert/strict";
import { existsSync, readdirSync, truncateSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { check, fixture, read, riffle, scratch, site } from "./support";

const coupons = fixture("coupons");
const artifact = check(coupons, "spec.cpp", "racy.cpp");
const json = JSON.stringify(artifact, null, 2);
const altered = (changes: object) => JSON.stringify({ ...artifact, ...changes });

function refuses(folder: string, message: RegExp, ...words: string[]) {
  const { status, stderr } = riffle(folder, "site", ...words);
  assert.equal(status, 2);
  assert.match(stderr, message);
}

for (const [what, text, message] of [
  ["empty", "", /cut short/],
  ["truncated", json.slice(0, 500), /cut short/],
  ["not JSON", "holds  never-overused", /damaged/],
  ["other JSON", "[1]", /is not an artifact/],
  ["nested without end", `{"schemaVersion":1,"a":${"[".repeat(1e5)}${"]".repeat(1e5)}}`, /is not an artifact/],
  ["newer", altered({ schemaVersion: 2 }), /schemaVersion 2.*Upgrade/],
  ["without its cards", altered({ cards: undefined }), /damaged.*cards/],
  ["clean beside a violation", altered({ outcome: "clean" }), /outcome does not agree/],
  ["pointing past its trace", json.replace(/"usedBy": \d+/, '"usedBy": 99'), /usedBy is past the last step/],
  ["of an unknown verdict", altered({ cards: [{ ...artifact.cards[0], verdict: "fine" }] }), /damaged.*verdict/],
] as const) {
  test(`an artifact that is ${what} is named, and nothing is written`, () => {
    const folder = scratch({ "good.json": json, "bad.json": text });
    refuses(folder, new RegExp(`^riffle: bad.json: .*${message.source}`), "good.json", "bad.json", "--output", "out");
    assert.ok(!existsSync(join(folder, "out")));
  });
}

test("bad arguments are named", () => {
  const folder = scratch({ "good.json": json, "huge.json": "" });
  truncateSync(join(folder, "huge.json"), 129 << 20);
  refuses(folder, /huge.json: is too large/, "huge.json", "--output", "out");
  refuses(folder, /absent.json: No such file/, "absent.json", "--output", "out");
  refuses(folder, /--output is required/, "good.json");
  refuses(folder, /--output good.json: /, "good.json", "--output", "good.json");
  refuses(folder, /--source-root nowhere/, "good.json", "--output", "out", "--source-root", "nowhere");
  assert.equal(read(folder, "good.json"), json);
});

test("a BOM and CRLF make no difference, and --source-root finds the sources", () => {
  const folder = scratch({ "windows.json": `\uFEFF${json.replaceAll("\n", "\r\n")}` });
  assert.match(riffle(folder, "site", "windows.json", "--output", "out").stderr, /racy.cpp was not found/);
  assert.equal(riffle(folder, "site", "windows.json", "--output", "out", "--source-root", coupons).stderr, "");
  assert.equal(read(folder, "out/specs/coupons.js"), read(site(coupons, [artifact]), "specs/coupons.js"));
});

test("a file that riffle did not write, or that was edited, is never replaced", () => {
  const folder = scratch({ "a.json": json, "mine/index.html": "mine" });
  refuses(folder, /mine\/index.html: riffle did not write/, "a.json", "--output", "mine");
  assert.deepEqual(readdirSync(join(folder, "mine")), ["index.html"]);
  assert.equal(read(folder, "mine/index.html"), "mine");

  assert.equal(riffle(folder, "site", "a.json", "--output", "out").status, 0);
  writeFileSync(join(folder, "out/page.css"), "edited");
  refuses(folder, /out\/page.css: .*edited/, "a.json", "--output", "out");
  assert.equal(read(folder, "out/page.css"), "edited");
});

test("a second run removes its own old pages and nothing else", () => {
  const folder = scratch({ "a.json": json, "b.json": altered({ spec: "../Other" }), "out/specs/notes.html": "mine" });
  assert.equal(riffle(folder, "site", "a.json", "--output", "out").status, 0);
  assert.equal(riffle(folder, "site", "b.json", "--output", "out").status, 0);
  assert.deepEqual(readdirSync(join(folder, "out/specs")).sort(), ["___other.html", "___other.js", "notes.html"]);
});

test("the site quotes a file only if it has the digest that the artifact gives, and not with --no-sources", () => {
  const quotes = (output: string) => read(output, "specs/coupons.js").includes("--uses_left_");
  const inputs = artifact.inputs.map((input) => ({ ...input, sha256: "0".repeat(64) }));
  assert.ok(quotes(site(coupons, [artifact])));
  assert.ok(!quotes(site(coupons, [{ ...artifact, inputs }])));
  assert.ok(!quotes(site(coupons, [artifact], "--no-sources")));
});
