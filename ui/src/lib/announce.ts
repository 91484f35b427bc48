import { create } from "zustand";

interface Announcement {
  text: string;
  failed: boolean;
}

export const useAnnouncement = create<{ current: Announcement | null }>(() => ({ current: null }));

let timer: number | undefined;

/** Says in the footer, for a moment, how something that has no place of its own turned out. */
export function announce(text: string, { failed = false } = {}) {
  useAnnouncement.setState({ current: { text, failed } });
  clearTimeout(timer);
  timer = window.setTimeout(() => useAnnouncement.setState({ current: null }), failed ? 10_000 : 2500);
}

/** For `.catch`: `announceFailure("save the theme")`. */
export function announceFailure(attempt: string) {
  return (error: unknown) =>
    announce(`Could not ${attempt}: ${error instanceof Error ? error.message : error}`, { failed: true });
}
