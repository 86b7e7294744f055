// What a reader can see.
import assert from "node:assert/strict";
import type { Locator } from "playwright-core";

export const DESKTOP = { viewport: { width: 1280, height: 800 } };
export const PHONE = { viewport: { width: 360, height: 640 } };

/** Waits until `holds` does, with the patience of any other wait. */
export async function eventually(holds: () => Promise<boolean>, message: string) {
  for (let attempt = 0; attempt < 600; ++attempt) {
    if (await holds()) return;
    await new Promise((resolve) => setTimeout(resolve, 50));
  }
  assert.fail(message);
}

/** Neither the window nor a pane cuts off its top or its bottom. */
export function inView(element: Locator) {
  const isWhole = (one: Element) =>
    new Promise<boolean>((resolve) => {
      const observer = new IntersectionObserver(([seen]) => {
        observer.disconnect();
        resolve(seen?.isIntersecting === true && seen.intersectionRect.height > seen.boundingClientRect.height - 1.5);
      });
      observer.observe(one);
    });
  return eventually(() => element.evaluate(isWhole), `${element} is not in view`);
}

/** The title of <riffle-cards> stands on the page's own background, which the caller knows to be dark or light. */
export function titleStandsOut(cards: Locator, page: "dark" | "light") {
  const isLight = (title: Element) => Number(getComputedStyle(title).color.match(/\d+/)?.[0]) > 128;
  return eventually(
    async () => (await cards.locator(".run h2").evaluate(isLight)) === (page === "dark"),
    `the title is ${page} on ${page}`,
  );
}
