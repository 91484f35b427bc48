import { useMemo } from "react";
import { create } from "zustand";
import type { Scope } from "../bindings";

export type ScreenId =
  "overview" | "traffic" | "agents" | "servers" | "playbook" | "game" | "setup" | "settings";

export const RANGES = [
  { since: "15m", label: "Last 15 minutes" },
  { since: "1h", label: "Last hour" },
  { since: "3h", label: "Last 3 hours" },
  { since: "today", label: "Today" },
  { since: "24h", label: "Last 24 hours" },
  { since: "7d", label: "Last 7 days" },
  { since: "30d", label: "Last 30 days" },
  { since: null, label: "All time" },
] as const;

export type Since = (typeof RANGES)[number]["since"];

interface Workspace {
  screen: ScreenId;
  /** A folder, or null for all projects. */
  project: string | null;
  since: Since;
  /** While paused, the last call that is shown. */
  pausedAt: number | null;
  /** Whether the calls that Scry made itself are left out. */
  withoutOwn: boolean;
  demo?: boolean;
}

/** What the top bar and the sidebar choose, and every screen follows. */
export const useWorkspace = create<Workspace>(() => ({
  screen: "traffic",
  project: null,
  since: "3h",
  pausedAt: null,
  withoutOwn: false,
}));

export const goTo = (screen: ScreenId) => useWorkspace.setState({ screen });
export const setProject = (project: string | null) => useWorkspace.setState({ project });
export const setSince = (since: Since) => useWorkspace.setState({ since });
export const resume = () => useWorkspace.setState({ pausedAt: null });

/** From an empty chart straight into the built-in adventure, with a range that one game fills. */
export const playDemo = () =>
  useWorkspace.setState({ screen: "game", demo: true, withoutOwn: false, pausedAt: null, since: "15m" });

export function useScope(): Scope {
  const project = useWorkspace((workspace) => workspace.project);
  const since = useWorkspace((workspace) => workspace.since);
  const lastCall = useWorkspace((workspace) => workspace.pausedAt);
  const withoutOwn = useWorkspace((workspace) => workspace.withoutOwn);
  return useMemo(() => ({ project, since, lastCall, withoutOwn }), [project, since, lastCall, withoutOwn]);
}

export function rangeLabel(since: Scope["since"]): string {
  return RANGES.find((range) => range.since === since)?.label ?? "";
}
