// node bundle.mjs pages|tests FOLDER: compiles the TypeScript into FOLDER.
import { appendFileSync, readdirSync, readFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { build } from "esbuild";

/** The licences of the packages that went into a script, as a comment. */
function licences(inputs) {
  const folders = new Set(inputs.flatMap((path) => path.match(/^.*node_modules\/(@[^/]+\/)?[^/]+/)?.[0] ?? []));
  const packagesByText = new Map();
  for (const folder of [...folders].sort()) {
    const file = readdirSync(folder).find((name) => /^licen[cs]e/i.test(name));
    if (!file) throw new Error(`${folder} has no licence file`);
    const text = readFileSync(join(folder, file), "utf8").replaceAll("*/", "* /");
    packagesByText.set(text, [...(packagesByText.get(text) ?? []), folder.split("node_modules/").at(-1)]);
  }
  return `/*!\n${[...packagesByText].map(([text, names]) => `${names.join(", ")}\n\n${text}`).join("\n")}*/\n`;
}

async function bundlePages(outdir) {
  const { metafile } = await build({
    entryPoints: { "riffle-cards": "cards/elements.tsx", playground: "playground/main.tsx" },
    outdir,
    bundle: true,
    minify: true,
    format: "iife",
    target: "es2022",
    loader: { ".css": "text", ".cpp": "text", ".hpp": "text" },
    legalComments: "none",
    metafile: true,
  });
  for (const [script, { inputs }] of Object.entries(metafile.outputs)) {
    appendFileSync(script, licences(Object.keys(inputs)));
  }
}

async function bundleTests(outdir) {
  await build({
    entryPoints: ["tests/*.test.ts", "tests/bench.ts"],
    outdir,
    outExtension: { ".js": ".mjs" },
    bundle: true,
    format: "esm",
    platform: "node",
    // The tests run in the build folder, from where Node would not find the package.
    alias: { "playwright-core": resolve("node_modules/playwright-core/index.mjs") },
    external: [resolve("node_modules/*")],
  });
}

const [what, outdir] = process.argv.slice(2);
await { pages: bundlePages, tests: bundleTests }[what](outdir);
