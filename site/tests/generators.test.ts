// The recipes of docs/site.md for MkDocs, Sphinx and Doxygen, and riffle's own manual.
import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { join } from "node:path";
import { after, test } from "node:test";
import { eventually, inView, titleStandsOut } from "./looks";
import { card, check, fixture, hasVerdict, launch, read, root, scratch, serve, shows, site, visit } from "./support";

const browser = await launch();
after(() => browser.close());

const coupons = fixture("coupons");
const written = site(coupons, [check(coupons, "spec.cpp", "racy.cpp")]);

const copiesIn = (folder: string) => ({
  [`${folder}/riffle-cards.js`]: read(written, "riffle-cards.js"),
  [`${folder}/coupons.js`]: read(written, "specs/coupons.js"),
});

/** The block that the manual gives for a file, after the file's name. */
function recipe(file: string): string {
  const [, rest] = read(root, "docs/site.md").split(`\`${file}\`:\n\n`);
  return rest?.match(/^```.*\n([\s\S]*?)^```/m)?.[1] ?? assert.fail(`docs/site.md has no recipe for ${file}`);
}

function build(cwd: string, program: string, ...words: string[]) {
  const { status, error, stderr } = spawnSync(program, words, { cwd, encoding: "utf8" });
  assert.equal(status, 0, error?.message ?? stderr);
}

// Neither Sphinx's nor this Doxygen's own theme has a dark mode, so they get one as users give it: by a style sheet.
const DARK = "@media (prefers-color-scheme: dark) { body, div.body { background: #111 !important; color: #ddd } }";

const GENERATORS = {
  MkDocs: {
    files: {
      "mkdocs.yml": `${recipe("mkdocs.yml")}site_name: Shop
site_dir: html
theme:
  name: material
  font: false
  palette:
    - { media: "(prefers-color-scheme: light)", scheme: default, toggle: { icon: material/weather-night, name: Dark } }
    - { media: "(prefers-color-scheme: dark)", scheme: slate, toggle: { icon: material/weather-sunny, name: Light } }
`,
      "docs/cards.md": recipe("docs/cards.md"),
      ...copiesIn("docs"),
    },
    command: ["mkdocs", "build", "--strict"],
    page: "cards/",
  },
  Sphinx: {
    files: {
      "conf.py": `${recipe("conf.py")}html_css_files = ["dark.css"]\n`,
      "index.rst": `Shop\n====\n\n${recipe("index.rst")}`,
      "_static/dark.css": DARK,
      ...copiesIn("_static"),
    },
    command: ["sphinx-build", "-W", ".", "html"],
    page: "index.html",
  },
  Doxygen: {
    files: {
      Doxyfile: `${recipe("Doxyfile")}HTML_EXTRA_STYLESHEET = dark.css\nGENERATE_LATEX = NO\nHAVE_DOT = NO\nWARN_AS_ERROR = YES\n`,
      "cards.dox": recipe("cards.dox"),
      "dark.css": DARK,
      ...copiesIn("."),
    },
    command: ["doxygen"],
    page: "cards.html",
  },
} as const;

for (const [name, { files, command, page: path }] of Object.entries(GENERATORS)) {
  test(`${name} builds a page whose cards work, in light and in dark`, async () => {
    const folder = scratch(files);
    const [program, ...words] = command;
    build(folder, program, ...words);
    const url = `${await serve(join(folder, "html"))}/${path}`;
    for (const colorScheme of ["light", "dark"] as const) {
      await visit(
        browser,
        url,
        async (page) => {
          const isDark = () => Number(getComputedStyle(document.body).backgroundColor.match(/^rgb\((\d+)/)?.[1]) < 128;
          await eventually(
            async () => (await page.evaluate(isDark)) === (colorScheme === "dark"),
            `not ${colorScheme}`,
          );
          await titleStandsOut(page.locator("riffle-cards"), colorScheme);
          const trace = card(page, "stale-read:never-overused");
          await trace.getByRole("listbox").press("End");
          await shows(trace.locator(".line.current"), "--uses_left_;");
          await inView(trace.locator(".line.current"));
        },
        { colorScheme },
      );
    }
  });
}

test("the manual builds with MkDocs, and its tour has the checker's cards beside the sources", async () => {
  const manual = scratch();
  build(root, "mkdocs", "build", "--strict", "--config-file", "site/docs/mkdocs.yml", "--site-dir", manual);
  await visit(browser, `${await serve(manual)}/tour.html`, async (page) => {
    await hasVerdict(page.locator("#day-0-cards"), "only-legal-steps", "inconclusive");
    await hasVerdict(page.locator("#unguarded-cards"), "only-legal-steps", "violated");
    await hasVerdict(page.locator("#guarded-cards"), "stale-read:only-legal-steps", "violated");
    await hasVerdict(page.locator("#fixed-cards .group.holds"), "only-legal-steps", "holds");
    await shows(page.locator(".tabbed-block"), "compare_exchange_weak");
  });
});
