// What a filter bar holds beyond its value: which part is still text, and text that is no filter yet.

import { create } from "zustand";

export interface Typing {
  /** The part of the filter that is shown as chips. */
  chips: string;
  /** What is in the field. */
  text: string;
  /** The terms of `text` that already apply, while it is typed. */
  applied: string;
  /** Whether the history has a step for this typing, which then takes the following keys too. */
  hasStep: boolean;
}

/** By the bar's key. It outlives the bar, so that a look at another screen loses nothing. */
export const useTyping = create<Record<string, Typing | undefined>>(() => ({}));

export const join = (...parts: string[]) =>
  parts
    .map((part) => part.trim())
    .filter(Boolean)
    .join(" ");

export const filterOf = ({ chips, applied }: Typing) => join(chips, applied);

export const onlyChips = (chips: string): Typing => ({ chips, text: "", applied: "", hasStep: false });

/** A value that the bar did not make, as a link's, takes the place of what was typed. */
export const typingOf = (kept: Typing | undefined, value: string) =>
  kept && filterOf(kept) === value.trim() ? kept : onlyChips(value);

export const dropTyping = (key: string) => useTyping.setState({ [key]: undefined });

/** The filter as it is typed. A list leaves out what does not parse, and an action on many calls must not. */
export function typedFilter(key: string, value: string) {
  const { chips, text } = typingOf(useTyping.getState()[key], value);
  return join(chips, text);
}
