// Many pages are dark with no `color-scheme` to say so. Their colours tell.

const OPAQUE_ALPHA = 128;
const MIDDLE_GREY = 128;

/** A canvas reads every notation that CSS has. */
function paint(colour: string): { light: boolean; opaque: boolean } {
  const context = new OffscreenCanvas(1, 1).getContext("2d", { willReadFrequently: true });
  if (!context) return { light: false, opaque: false };
  context.fillStyle = colour;
  context.fillRect(0, 0, 1, 1);
  const [red = 0, green = 0, blue = 0, alpha = 0] = context.getImageData(0, 0, 1, 1).data;
  return { light: 0.3 * red + 0.59 * green + 0.11 * blue >= MIDDLE_GREY, opaque: alpha >= OPAQUE_ALPHA };
}

/** The nearest first. */
function ancestorsOf(element: Element): Element[] {
  const parent = element.parentNode instanceof ShadowRoot ? element.parentNode.host : element.parentElement;
  return parent ? [parent, ...ancestorsOf(parent)] : [];
}

/** By the nearest background; or by the text, where that is an image or there is none. */
function isDark(ancestors: Element[]): boolean {
  const styles = ancestors.map((ancestor) => getComputedStyle(ancestor));
  for (const { backgroundColor, backgroundImage } of styles) {
    const { light, opaque } = paint(backgroundColor);
    if (opaque) return !light;
    if (backgroundImage !== "none") break;
  }
  return paint(styles[0]?.color ?? "black").light;
}

/** Calls `use` now, and whenever the page around the element may have switched, until `signal` aborts. */
export function followPageScheme(element: Element, use: (scheme: "light" | "dark") => void, signal: AbortSignal) {
  const ancestors = ancestorsOf(element);
  const update = () => use(isDark(ancestors) ? "dark" : "light");
  const observer = new MutationObserver(update);
  for (const ancestor of ancestors) {
    observer.observe(ancestor, { attributes: true });
    ancestor.addEventListener("transitionend", (event) => event.target === ancestor && update(), { signal });
  }
  signal.addEventListener("abort", () => observer.disconnect());
  matchMedia("(prefers-color-scheme: dark)").addEventListener("change", update, { signal });
  // A style sheet's `load` does not bubble.
  document.addEventListener("load", update, { signal, capture: true });
  update();
}
