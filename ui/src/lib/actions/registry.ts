import { createContext, use, useEffect, useId, useLayoutEffect, useRef } from "react";
import { create } from "zustand";
import type { Chord } from "./chord";

/** One declaration gives an action its hotkey, its footer hint and its palette entry. */
export interface Action {
  /** Its name in the palette. Leave it out for keys that only make sense in place, such as "next row". */
  label?: string;
  /** The first is the one shown. */
  keys?: Chord[];
  /** Its word in the footer. Actions with the same hint share it: "J K Move". */
  hint?: string;
  /** Leave it out to list a key that a focused control handles itself. */
  run?: () => void;
  disabled?: boolean;
  /** Its keys also work while a dialog or a menu is open. */
  global?: boolean;
}

export interface ActionGroup {
  title: string;
  actions: Action[];
  inDialog: boolean;
}

/** While a dialog is open, only the actions that are declared inside it have their keys. */
export const InDialog = createContext(false);

/** The groups of what is mounted, by owner. */
export const useActionGroups = create<Record<string, ActionGroup>>(() => ({}));

/** Offers `actions` while the component is mounted. The array may be a new one on every render. */
export function useActions(title: string, actions: Action[]) {
  const owner = useId();
  const inDialog = use(InDialog);
  const latest = useRef(actions);
  useLayoutEffect(() => {
    latest.current = actions;
  });

  // Registering only when the description changes keeps a busy table from re-rendering the footer.
  const description = JSON.stringify(actions.map((action) => ({ ...action, runs: Boolean(action.run) })));
  useLayoutEffect(() => {
    const described: (Action & { runs: boolean })[] = JSON.parse(description);
    const live = described
      .map(({ runs, ...action }, index) => ({
        ...action,
        run: runs ? () => latest.current[index]?.run?.() : undefined,
      }))
      .filter((action) => !action.disabled);
    useActionGroups.setState({ [owner]: { title, actions: live, inDialog } });
  }, [owner, title, description, inDialog]);

  useEffect(() => {
    return () => useActionGroups.setState(({ [owner]: _gone, ...rest }) => rest, true);
  }, [owner]);
}
