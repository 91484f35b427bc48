// What the user has typed and not yet sent or saved. It may be secret, so it is only ever in memory.

import { create } from "zustand";

const useDrafts = create<Record<string, unknown>>(() => ({}));

export const discardDraft = (key: string) => useDrafts.setState(({ [key]: _gone, ...rest }) => rest, true);

/**
 * As `useState`, but the value outlives the component, so a change of tab or screen loses nothing. `key` names
 * the form and its subject, as in `replay 12`. It is `initial` until it is set, and again once it is discarded.
 */
export function useDraft<Value>(key: string, initial: Value) {
  const value = useDrafts((drafts) => (key in drafts ? (drafts[key] as Value) : undefined));
  const isSet = useDrafts((drafts) => key in drafts);
  const set = (next: Value | ((before: Value) => Value)) =>
    useDrafts.setState((drafts) => ({
      [key]: next instanceof Function ? next(key in drafts ? (drafts[key] as Value) : initial) : next,
    }));
  return [isSet ? (value as Value) : initial, set, () => discardDraft(key)] as const;
}
