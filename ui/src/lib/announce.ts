import { create } from "zustand";
import { logOwnFault } from "./log";

export interface Announcement {
  id: number;
  text: string;
  failed: boolean;
  /** Takes back what was announced. */
  undo?: () => void;
}

export const useAnnouncements = create<{ shown: Announcement[] }>(() => ({ shown: [] }));

let lastId = 0;

/**
 * Says in a toast how something that has no place of its own turned out. A failure stays until it is dismissed,
 * and is shown once however often it happens. Anything else goes after a moment, or with the next toast. One with
 * an `undo` stays longer, and gives way only to the next such.
 */
export function announce(
  text: string,
  { failed = false, undo }: Partial<Pick<Announcement, "failed" | "undo">> = {},
) {
  useAnnouncements.setState(({ shown }) => {
    const kept = shown.filter((other) => other.failed || (other.undo && !undo));
    const isKnown = kept.some((other) => other.failed && other.text === text);
    return { shown: isKnown ? kept : [...kept, { id: ++lastId, text, failed, undo }] };
  });
}

export function dismissAnnouncement(id: number) {
  useAnnouncements.setState(({ shown }) => ({ shown: shown.filter((other) => other.id !== id) }));
}

export const messageOf = (error: unknown) => (error instanceof Error ? error.message : String(error));

/** For `.catch`: `announceFailure("save the theme")`. */
export function announceFailure(attempt: string) {
  return (error: unknown) => {
    logOwnFault(error);
    announce(`Could not ${attempt}: ${messageOf(error)}`, { failed: true });
  };
}
