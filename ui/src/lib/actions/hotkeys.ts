import { useEffect } from "react";
import { type Chord, chordOf } from "./chord";
import { useActionGroups } from "./registry";

const TEXT_FIELD = "input, textarea, [contenteditable=true]";
const OVERLAY = "[role=dialog], [role=menu]";
const PRESSABLE = "button, a[href], summary, [role=button]";
const SCROLL_KEYS = ["up", "down", "pageup", "pagedown", "home", "end"];
/** Only moving goes on while a key is held. Anything else would send twice, or confirm what it has just opened. */
const MOVING_KEY = /^(shift\+)?(up|down|left|right|pageup|pagedown|[hjkl[\]+=-])$/;

/** Whether the focused element needs this key for itself. */
function belongsTo(target: Element, chord: Chord): boolean {
  if (chord.startsWith("mod+")) return false;
  if (target.closest(`${TEXT_FIELD}, ${OVERLAY}`)) return true;
  if (SCROLL_KEYS.includes(chord)) return target.closest("[role=tabpanel]") !== null;
  return (chord === "enter" || chord === "space") && target.closest(PRESSABLE) !== null;
}

function dispatch(event: KeyboardEvent) {
  const chord = chordOf(event);
  if (!chord || event.defaultPrevented || event.isComposing) return;
  if (event.target instanceof Element && belongsTo(event.target, chord)) return;
  // The group mounted last is the innermost, such as a pane over its screen, and wins.
  const action = Object.values(useActionGroups.getState())
    .flatMap((group) => group.actions)
    .findLast((action) => action.run && action.keys?.includes(chord));
  if (action) {
    event.preventDefault();
    if (!event.repeat || MOVING_KEY.test(chord)) action.run?.();
  }
}

export function useHotkeys() {
  useEffect(() => {
    window.addEventListener("keydown", dispatch);
    return () => window.removeEventListener("keydown", dispatch);
  }, []);
}
