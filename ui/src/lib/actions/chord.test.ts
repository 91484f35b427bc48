import { expect, test } from "vitest";
import { chordLabel, chordOf, type KeyPress } from "./chord";

const press = (key: string, rest: Partial<KeyPress> = {}): KeyPress => ({
  key,
  code: "",
  ctrlKey: false,
  metaKey: false,
  altKey: false,
  shiftKey: false,
  ...rest,
});

test("mod is Command on macOS and Ctrl elsewhere", () => {
  expect(chordOf(press("k", { metaKey: true }), true)).toBe("mod+k");
  expect(chordOf(press("k", { ctrlKey: true }), true)).toBeNull();
  expect(chordOf(press("k", { ctrlKey: true }), false)).toBe("mod+k");
  expect(chordOf(press("k", { metaKey: true }), false)).toBeNull();
});

test("a symbol is the same chord whichever modifiers the layout needs to type it", () => {
  expect(chordOf(press("/", { shiftKey: true }), false)).toBe("/");
  expect(chordOf(press("[", { ctrlKey: true, altKey: true }), false)).toBe("[");
  expect(chordOf(press("J", { shiftKey: true }), false)).toBe("shift+j");
});

test("Ctrl and a digit works on a layout whose digit row types symbols", () => {
  expect(chordOf(press("&", { code: "Digit1", ctrlKey: true }), false)).toBe("mod+1");
});

test("a chord is labelled as its platform writes it", () => {
  expect(chordLabel("mod+enter", true)).toBe("⌘↵");
  expect(chordLabel("mod+k", false)).toBe("Ctrl K");
  expect(chordLabel("esc", false)).toBe("Esc");
});
