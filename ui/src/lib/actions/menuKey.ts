import type { Chord } from "./chord";

export const MENU_KEYS: Chord[] = ["contextmenu", "shift+f10"];

/** Opens the menu that a right click on `element` would, just below it. A list's selected row seldom has the focus. */
export function openMenuOf(element: Element | null | undefined) {
  if (!element) return;
  const { left, bottom } = element.getBoundingClientRect();
  element.dispatchEvent(
    new MouseEvent("contextmenu", { bubbles: true, cancelable: true, clientX: left, clientY: bottom }),
  );
}
