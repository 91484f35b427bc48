import type { KeyboardEvent } from "react";

const marksIn = (parent: Element) => [...parent.querySelectorAll<HTMLElement>("button")];

/** Makes a chart one tab stop: left and right go to the next column with marks, up and down through its stack. */
export function moveAmongMarks(event: KeyboardEvent<HTMLElement>) {
  const mark = event.target as HTMLElement;
  const columns = [...event.currentTarget.querySelectorAll(".chart-column:has(button)")];
  const at = columns.findIndex((column) => column.contains(mark));
  const own = columns[at];
  if (!own) return;

  const stack = marksIn(own);
  const level = stack.indexOf(mark);
  const wholeOf = (column: Element | undefined) => column?.querySelector<HTMLElement>(".chart-whole");
  const targets: Record<string, HTMLElement | null | undefined> = {
    ArrowLeft: wholeOf(columns[at - 1]),
    ArrowRight: wholeOf(columns[at + 1]),
    Home: wholeOf(columns[0]),
    End: wholeOf(columns.at(-1)),
    ArrowUp: stack[level + 1],
    ArrowDown: stack[level - 1],
  };
  if (!(event.key in targets)) return;
  event.preventDefault();
  targets[event.key]?.focus();
}
