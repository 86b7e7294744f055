import type { ComponentChildren } from "preact";
import { useLayoutEffect, useState } from "preact/hooks";

interface Props {
  summary: ComponentChildren;
  class?: string;
  /** Opens it at first, and again whenever it becomes another true value. */
  opener?: unknown;
  children: ComponentChildren;
}

/** A <details> whose contents cost nothing while it is closed. */
export function Disclosure({ summary, class: name, opener, children }: Props) {
  const [open, setOpen] = useState(Boolean(opener));
  useLayoutEffect(() => {
    if (opener) setOpen(true);
  }, [opener]);
  return (
    <details class={name} open={open} onToggle={(event) => setOpen(event.currentTarget.open)}>
      <summary>{summary}</summary>
      {open && children}
    </details>
  );
}
