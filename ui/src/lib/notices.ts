import type { Notice, NoticeKind } from "../bindings";
import { formatMoment } from "./format/times";
import type { ServerTab, SettingsSection } from "./navigation/screens";

interface Kind {
  title: string;
  tone: "info" | "warn" | "error";
  /** Whether calls that were made are missing from the screens because of it. */
  hidesCalls?: boolean;
  /** Where the user can learn more or put it right. */
  leadsTo?: "output" | "setup" | "rules";
  /** Or the section of Settings that does. */
  setting?: SettingsSection;
  /** Or the tab of the Servers screen that says more, and the words that lead there. */
  serverTab?: { tab: ServerTab; label: string };
  /** It has no id to dismiss it by, but did happen at a time. */
  timed?: boolean;
}

const CHANGES = { tab: "changes", label: "View diff" } as const;

export const NOTICE_KINDS: Record<NoticeKind, Kind> = {
  gap: { title: "Missed traffic", tone: "warn", hidesCalls: true },
  index_failed: { title: "Calls cannot be stored", tone: "error", hidesCalls: true },
  remote_failed: { title: "Remote server is failing", tone: "error", leadsTo: "output" },
  start_failed: { title: "Server could not start", tone: "error", leadsTo: "output" },
  crashed: { title: "Server crashed", tone: "error", leadsTo: "output" },
  recovered: { title: "Crashed and restarted", tone: "warn", leadsTo: "output" },
  older_code: {
    title: "Server runs older code",
    tone: "info",
    serverTab: { tab: "connections", label: "Open server" },
  },
  rule_failed: { title: "Rule is not applied", tone: "error", leadsTo: "rules" },
  planned_fault: { title: "Planned fault", tone: "info", leadsTo: "rules" },
  no_answer: { title: "Server does not respond", tone: "error", leadsTo: "output" },
  stale_entry: { title: "Shared entry changed", tone: "warn", leadsTo: "setup" },
  new_server: { title: "New server", tone: "info", leadsTo: "setup" },
  overwritten_entry: { title: "Entry overwritten", tone: "warn", leadsTo: "setup" },
  import_failed: { title: "History cannot be read", tone: "warn", hidesCalls: true, setting: "history" },
  broken_rule: {
    title: "Protocol rule broken",
    tone: "error",
    serverTab: { tab: "checks", label: "View findings" },
  },
  failing_tool: { title: "Tool keeps failing", tone: "error", timed: true },
  tools_changed: { title: "Tool definitions changed", tone: "warn", serverTab: CHANGES, timed: true },
  instructions_changed: { title: "Instructions changed", tone: "warn", serverTab: CHANGES, timed: true },
  near_size_limit: { title: "Size limit is near", tone: "warn", setting: "storage" },
  pruned: { title: "Traces pruned", tone: "info", setting: "storage" },
  library_repaired: { title: "Library repaired", tone: "warn" },
};

/** When it happened. One that only lasts until its cause is gone has no time of its own. */
export function noticeTime({ kind, id, at, until }: Notice): string {
  const start = formatMoment(at, "minutes");
  if (kind !== "gap") return id || NOTICE_KINDS[kind].timed ? start : "";
  if (!until) return `since ${start}`;
  const end = formatMoment(until, "minutes");
  return end === start ? start : `${start} – ${end}`;
}
