// Which calls the screens show.

import { useMemo } from "react";
import { create } from "zustand";
import type { Scope } from "../../bindings";
import { type ChosenScope, type Location, setScope, useLocation } from "./location";
import type { Since } from "./ranges";

/** While paused, the last call that is shown. It is no part of the location: neither Back nor a restart pauses. */
const usePause = create<{ lastCall: number | null }>(() => ({ lastCall: null }));

export const pauseAt = (lastCall: number) => usePause.setState({ lastCall });
export const resume = () => usePause.setState({ lastCall: null });

export const setProject = (project: string | null) => setScope({ project });

/** Until the user chooses a range, each start picks one that has calls in it. */
export const useRangeChoice = create(() => ({ isUsers: false }));

export function setSince(since: Since) {
  useRangeChoice.setState({ isUsers: true });
  setScope({ since });
}

const inForce = ({ scope, screen, screens }: Location): ChosenScope => ({
  ...scope,
  ...screens[screen].override,
});

export const useProject = () => useLocation((location) => inForce(location).project);

/** The current screen's scope: the top bar's choice, unless a link or a panel has set its own. */
export function useScope() {
  const project = useProject();
  const since = useLocation((location) => inForce(location).since);
  const withoutOwn = useLocation((location) => inForce(location).withoutOwn);
  const lastCall = usePause((pause) => pause.lastCall);
  return useMemo(
    () => ({ project, since, lastCall, withoutOwn }) satisfies Scope,
    [project, since, lastCall, withoutOwn],
  );
}

export const currentScope = () => ({ ...inForce(useLocation.getState()), ...usePause.getState() });

/** The top bar's choice, for what is the same on every screen. */
export const useChosenScope = () => useLocation((location) => location.scope);
