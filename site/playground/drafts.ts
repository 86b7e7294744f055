// Edits and progress outlast the tab, for a page on the same port. A tab prefers its own to those of other tabs.

const STORES = ["sessionStorage", "localStorage"] as const;

/** A browser may refuse storage, and another program on this port may have left anything there. */
export function savedDraft<Draft>(name: string, isDraft: (value: Partial<Draft>) => boolean): Draft | undefined {
  for (const store of STORES) {
    try {
      const draft = JSON.parse(window[store].getItem(`riffle-${name}`) ?? "{}");
      if (isDraft(draft)) return draft;
    } catch (error) {
      console.warn(`${store} does not give the ${name}`, error);
    }
  }
  return undefined;
}

export function saveDraft(name: string, draft: object) {
  for (const store of STORES) {
    try {
      window[store].setItem(`riffle-${name}`, JSON.stringify(draft));
    } catch (error) {
      console.warn(`${store} does not keep the ${name}`, error);
    }
  }
}
