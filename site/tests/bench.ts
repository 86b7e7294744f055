// Measures the figures of docs/site.md and docs/playground.md.
import type { Browser } from "playwright-core";
import { withCards, withSteps } from "./large";
import { check, fixture, launch, pageOf, startPlayground, visit } from "./support";

const RUNS = 9;

function report(what: string, times: number[]) {
  const sorted = times.map(Math.round).sort((one, other) => one - other);
  console.log(`${what}: median ${sorted[sorted.length >> 1]} ms, worst ${sorted.at(-1)} ms, of ${sorted.length}`);
}

/** Runs in the page: the time of the first frame after an element of <riffle-cards> matches. */
function timeOfFrame(selector: string): Promise<number> {
  return new Promise((resolve) => {
    const look = () => {
      if (document.querySelector("riffle-cards:not([data-old])")?.shadowRoot?.querySelector(selector)) {
        setTimeout(() => resolve(performance.now()));
      } else {
        requestAnimationFrame(look);
      }
    };
    requestAnimationFrame(look);
  });
}

async function timePage(browser: Browser, what: string, url: string) {
  const times: number[] = [];
  for (let run = 0; run < RUNS; ++run) {
    await visit(browser, url, async (page) => {
      times.push(await page.evaluate(timeOfFrame, ".viewer"));
    });
  }
  report(what, times);
}

async function timePlayground(browser: Browser) {
  const { url, stop } = await startPlayground();
  await visit(browser, url, async (page) => {
    const times: number[] = [];
    for (let run = 0; run <= RUNS; ++run) {
      for (const name of ["handlers.cpp", "spec.cpp"]) {
        await page.getByRole("textbox", { name }).press("Control+End");
        await page.keyboard.insertText(`static_assert(${run} >= 0);\n`);
      }
      const start = await page.evaluate(() => {
        document.querySelector("riffle-cards")?.setAttribute("data-old", "");
        const now = performance.now();
        document.querySelector<HTMLElement>(".masthead button")?.click();
        return now;
      });
      times.push((await page.evaluate(timeOfFrame, ".card")) - start);
    }
    report("the playground's first check", times.slice(0, 1));
    report("a re-check after editing the handlers and the spec", times.slice(1));
  });
  await stop();
}

const browser = await launch();
const folder = fixture("submission");
const artifact = check(folder, "spec.cpp", "guarded.cpp");
await timePage(browser, "1,000 cards", pageOf(folder, withCards(artifact, 1000)));
await timePage(browser, "a trace of 2,000 steps", pageOf(folder, withSteps(artifact, 2000)));
await timePlayground(browser);
await browser.close();
