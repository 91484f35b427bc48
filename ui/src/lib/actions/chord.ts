/** A chord is a key in lower case, after `mod+` (Ctrl, or ⌘ on macOS) and `shift+` if it needs them. `alt+` goes only with the arrows. */
export type Chord = string;

export type KeyPress = Pick<KeyboardEvent, "key" | "code" | "ctrlKey" | "metaKey" | "altKey" | "shiftKey">;

export const isMac = typeof navigator !== "undefined" && navigator.userAgent.includes("Mac");

const SHORT_NAMES: Record<string, string> = {
  " ": "space",
  arrowup: "up",
  arrowdown: "down",
  arrowleft: "left",
  arrowright: "right",
  escape: "esc",
};

const LABELS: Record<string, string> = {
  up: "↑",
  down: "↓",
  left: "←",
  right: "→",
  enter: "↵",
};

/** The chord that a key press stands for, or null if it holds a modifier that Scry leaves to the system. */
export function chordOf(press: KeyPress, mac = isMac): Chord | null {
  const isSymbol = /^[^\p{L}\d ]$/u.test(press.key);
  // On macOS, Option and an arrow moves by a word.
  const isAltAlone = press.altKey && !mac && !press.ctrlKey && !press.metaKey && !press.shiftKey;
  if (isAltAlone && /^Arrow(Left|Right)$/.test(press.key))
    return `alt+${SHORT_NAMES[press.key.toLowerCase()]}`;
  // Many layouts need AltGr (Ctrl+Alt on Windows) or Option to type a bracket.
  if (press.altKey) return isSymbol ? press.key : null;
  if (mac ? press.ctrlKey : press.metaKey) return null;

  const mod = mac ? press.metaKey : press.ctrlKey;
  // On AZERTY the digit row types symbols, so Ctrl+1 is found by position.
  const digit = mod ? /^Digit(\d)$/.exec(press.code)?.[1] : undefined;
  const name = press.key.toLowerCase();
  const shift = press.shiftKey && !isSymbol && !digit;
  return `${mod ? "mod+" : ""}${shift ? "shift+" : ""}${digit ?? SHORT_NAMES[name] ?? name}`;
}

export function chordLabel(chord: Chord, mac = isMac): string {
  const modifiers: Record<string, string> = mac ? { mod: "⌘", shift: "⇧" } : { mod: "Ctrl" };
  return chord
    .split(/\+(?!$)/)
    .map((part) => modifiers[part] ?? LABELS[part] ?? part.charAt(0).toUpperCase() + part.slice(1))
    .join(mac ? "" : " ");
}
