// Running riffle and a browser as a user does. CTest sets RIFFLE and RIFFLE_ROOT.
import assert from "node:assert/strict";
import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { existsSync, mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { readFile } from "node:fs/promises";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { tmpdir } from "node:os";
import { delimiter, dirname, extname, join } from "node:path";
import { createInterface } from "node:readline";
import { pathToFileURL } from "node:url";
import { type Browser, type BrowserContextOptions, chromium, firefox, type Locator, type Page } from "playwright-core";
import type { Artifact } from "../cards/artifact";

function setting(name: string): string {
  return process.env[name] ?? assert.fail(`${name} is not set`);
}

export const root = setting("RIFFLE_ROOT");
export const fixture = (name: string) => join(root, "fixtures", name);

const scratchRoot = mkdtempSync(join(tmpdir(), "riffle-site-test-"));
process.on("exit", () => rmSync(scratchRoot, { recursive: true, force: true }));
const env = { ...process.env, XDG_CACHE_HOME: join(scratchRoot, "cache") };

/** A new folder with these files in it. */
export function scratch(files: Record<string, string> = {}): string {
  const folder = mkdtempSync(join(scratchRoot, "folder-"));
  for (const [name, text] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    writeFileSync(join(folder, name), text);
  }
  return folder;
}

export const read = (...path: string[]) => readFileSync(join(...path), "utf8");

export function riffle(cwd: string, ...words: string[]) {
  return spawnSync(setting("RIFFLE"), words, { cwd, env, encoding: "utf8", maxBuffer: 1 << 28 });
}

export function check(folder: string, ...words: string[]): Artifact {
  const { status, stdout, stderr } = riffle(folder, "check", "--output", "-", ...words);
  assert.ok(status === 0 || status === 1, stderr);
  return JSON.parse(stdout);
}

/** Runs `riffle site` in `folder`, and gives the site's folder. */
export function site(folder: string, artifacts: Artifact[], ...words: string[]): string {
  const files = Object.fromEntries(artifacts.map((artifact, index) => [`${index}.json`, JSON.stringify(artifact)]));
  const saved = scratch(files);
  const output = join(saved, "site");
  const paths = Object.keys(files).map((name) => join(saved, name));
  const { status, stderr } = riffle(folder, "site", ...paths, "--output", output, ...words);
  assert.equal(status, 0, stderr);
  return output;
}

export const fileUrl = (...path: string[]) => pathToFileURL(join(...path)).href;

/** The address of the page of a site for one artifact. */
export function pageOf(folder: string, artifact: Artifact, ...words: string[]): string {
  return fileUrl(site(folder, [artifact], ...words), "specs", `${artifact.spec}.html`);
}

export async function startPlayground(extraEnv: Record<string, string> = {}, ...words: string[]) {
  const server = spawn(setting("RIFFLE"), ["serve", ...words], {
    env: { ...env, ...extraEnv },
    stdio: ["ignore", "pipe", "inherit"],
  });
  const exited = once(server, "exit");
  process.on("exit", () => server.kill());
  const [line] = await Promise.race([once(createInterface(server.stdout), "line"), exited]);
  const url = String(line).match(/http:\S+/)?.[0] ?? assert.fail("riffle serve did not start");
  const stop = async (): Promise<number | null> => {
    server.kill("SIGINT");
    return (await exited)[0];
  };
  return { url, stop };
}

function onPath(program: string): string {
  const places = setting("PATH")
    .split(delimiter)
    .map((folder) => join(folder, program));
  return places.find(existsSync) ?? assert.fail(`${program} is not on the PATH`);
}

export function launch(...flags: string[]): Promise<Browser> {
  const executablePath = process.env.CHROMIUM ?? onPath("chromium");
  return chromium.launch({ executablePath, args: ["--disable-gpu", "--disable-quic", ...flags] });
}

/** The channel drives an ordinary Firefox, through WebDriver BiDi. */
export function launchFirefox(): Promise<Browser> {
  return firefox.launch({ channel: "moz-firefox", executablePath: process.env.FIREFOX ?? onPath("firefox-esr") });
}

const MEDIA_TYPES = new Map([
  [".css", "text/css"],
  [".html", "text/html"],
  [".js", "text/javascript"],
]);

/** Serves a folder on the loopback address until the tests end, and gives its origin. */
export async function serve(folder: string): Promise<string> {
  const server = createServer(async (request, response) => {
    const { pathname } = new URL(request.url ?? "", "http://127.0.0.1");
    const file = join(folder, pathname, pathname.endsWith("/") ? "index.html" : "");
    const body = await readFile(file).catch(() => undefined);
    response.writeHead(body ? 200 : 404, { "Content-Type": MEDIA_TYPES.get(extname(file)) ?? "text/plain" }).end(body);
  });
  await once(server.listen(0, "127.0.0.1").unref(), "listening");
  return `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
}

/** Runs `use` on a page, and fails if the page throws or asks for anything from elsewhere. */
export async function visit(
  browser: Browser,
  url: string,
  use: (page: Page) => Promise<void>,
  options: BrowserContextOptions = {},
) {
  const page = await browser.newPage({ viewport: { width: 1360, height: 900 }, ...options });
  const faults: string[] = [];
  page.on("pageerror", (error) => faults.push(error.message));
  await page.route(
    (asked) => asked.protocol.startsWith("http") && asked.origin !== new URL(url).origin,
    (route) => {
      faults.push(`asked for ${route.request().url()}`);
      return route.abort();
    },
  );
  try {
    await page.goto(url);
    await use(page);
    assert.deepEqual(faults, []);
  } finally {
    await page.close();
  }
}

export const card = (within: Page | Locator, name: string) => within.getByRole("article", { name, exact: true });

/** Waits until the element's text contains `expected`. */
export async function shows(element: Locator, expected: string) {
  try {
    await element.filter({ hasText: expected }).first().waitFor({ state: "attached" });
  } catch {
    assert.fail(`expected "${expected}" in ${JSON.stringify(await element.allTextContents())}`);
  }
}

export const hasVerdict = (within: Page | Locator, name: string, verdict: string) =>
  shows(card(within, name).locator(".badge"), verdict);
