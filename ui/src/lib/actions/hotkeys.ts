import { useEffect } from "react";
import { type Chord, chordOf } from "./chord";
import { useActionGroups } from "./registry";

const TEXT_FIELD = "input, textarea, [contenteditable=true]";
const DIALOG = "[role=dialog]";
/** While one of these is open, it has the keyboard to itself. */
const POPUP = "[role=alertdialog], [role=menu], .select-list";
const PRESSABLE = "button, a[href], summary, [role=button]";
const SCROLL_KEYS = ["up", "down", "pageup", "pagedown", "home", "end"];
/** Only moving goes on while a key is held. Anything else would send twice, or confirm what it has just opened. */
const MOVING_KEY = /^(shift\+)?(up|down|left|right|pageup|pagedown|[hjkl[\]+=-])$/;

const isOpen = (selector: string) => document.querySelector(selector) !== null;
export const isOverlayOpen = () => isOpen(`${DIALOG}, ${POPUP}`);

const hasModifier = (chord: Chord) => /^(mod|alt)\+/.test(chord);

/** Whether the focused element needs this key for itself. */
function belongsTo(target: Element, chord: Chord): boolean {
  if (hasModifier(chord)) return false;
  if (target.closest(`${TEXT_FIELD}, ${POPUP}`)) return true;
  if (chord === "esc") return target.closest(".toast") !== null;
  if (SCROLL_KEYS.includes(chord)) return target.closest("[role=tabpanel], [data-scrolls]") !== null;
  return (chord === "enter" || chord === "space") && target.closest(PRESSABLE) !== null;
}

function dispatch(event: KeyboardEvent) {
  const chord = chordOf(event);
  if (!chord || event.defaultPrevented || event.isComposing) return;
  if (event.target instanceof Element && belongsTo(event.target, chord)) return;
  const bound = Object.values(useActionGroups.getState()).flatMap(({ actions, inDialog }) =>
    actions
      .filter(({ run, keys }) => run && keys?.includes(chord))
      .map((action) => ({ ...action, inDialog })),
  );
  // The group mounted last is the innermost, such as a pane over its screen, and wins.
  const action = bound.findLast(
    ({ global, inDialog }) => global || (!isOpen(POPUP) && inDialog === isOpen(DIALOG)),
  );
  // A chord that is held back must not reach the web view either.
  if (action || (bound.length > 0 && hasModifier(chord))) event.preventDefault();
  if (!event.repeat || MOVING_KEY.test(chord)) action?.run?.();
}

/** Checkboxes, radio buttons and selects swallow Enter, with Ctrl too, so the screen gets that chord first. */
function dispatchBeforeControls(event: KeyboardEvent) {
  const isOnButton = event.target instanceof Element && event.target.closest("button");
  if (!isOnButton || chordOf(event) !== "mod+enter") return;
  dispatch(event);
  if (event.defaultPrevented) event.stopPropagation();
}

export function useHotkeys() {
  useEffect(() => {
    const listening = new AbortController();
    window.addEventListener("keydown", dispatchBeforeControls, { capture: true, signal: listening.signal });
    window.addEventListener("keydown", dispatch, { signal: listening.signal });
    return () => listening.abort();
  }, []);
}
