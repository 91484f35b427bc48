// Unsaved edits are stored as they are typed, so that closing or killing the app loses none.

import { useQuery } from "@tanstack/react-query";
import { commands, type UnsavedEdit } from "../../../bindings";
import { announceFailure } from "../../../lib/announce";
import { coalesce } from "../../../lib/data/coalesce";
import { dataOf } from "../../../lib/data/ipc";
import { keys } from "../../../lib/data/keys";
import { paramsOf, setParams } from "../../../lib/navigation/location";
import { useLibraryView } from "./view";

const RETRY_MS = 2000;

/** What `library.db` holds, by key. */
let stored: Record<string, UnsavedEdit> = {};

const isBlank = ({ base, draft }: UnsavedEdit) =>
  !base && Object.values(draft).every(({ length }) => length === 0);

const store = coalesce(
  async () => {
    const edits = Object.fromEntries(
      Object.entries(useLibraryView.getState().edits).filter(([, edit]) => !isBlank(edit)),
    );
    const changed = Object.keys({ ...stored, ...edits }).filter((key) => edits[key] !== stored[key]);
    if (changed.length === 0) return;
    try {
      await dataOf(
        commands.setUnsavedEdits(Object.fromEntries(changed.map((key) => [key, edits[key] ?? null]))),
      );
      stored = edits;
    } catch (error) {
      announceFailure("keep the draft")(error);
      setTimeout(store, RETRY_MS);
    }
  },
  () => 0,
);

/** Brings back the last run's edits, once. No stored item may be edited before, or its draft would be overwritten. */
export function useUnsavedEdits() {
  return useQuery({
    queryKey: keys.manual("unsavedEdits"),
    gcTime: Number.POSITIVE_INFINITY,
    async queryFn() {
      const kept = await dataOf(commands.unsavedEdits());
      stored = Object.fromEntries(kept);
      useLibraryView.setState(({ edits }) => ({ edits: { ...stored, ...edits } }));
      useLibraryView.subscribe((view, before) => view.edits !== before.edits && store());
      if (!paramsOf("playbook").item) setParams("playbook", { item: kept.at(-1)?.[0] ?? null });
      return true;
    },
  });
}
