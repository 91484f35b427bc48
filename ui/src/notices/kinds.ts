import type { Notice, NoticeKind } from "../bindings";
import { formatMoment } from "../format/times";

interface Kind {
  title: string;
  tone: "warn" | "error";
  /** Whether calls that were made are missing from the screens because of it. */
  hidesCalls?: boolean;
  /** Where the user can learn more or put it right. */
  leadsTo?: "output" | "setup";
}

export const NOTICE_KINDS: Record<NoticeKind, Kind> = {
  gap: { title: "Gap in the recording", tone: "warn", hidesCalls: true },
  index_failed: { title: "Calls cannot be stored", tone: "error", hidesCalls: true },
  start_failed: { title: "Server could not start", tone: "error", leadsTo: "output" },
  crashed: { title: "Server crashed", tone: "error", leadsTo: "output" },
  stale_entry: { title: "Shared entry changed", tone: "warn", leadsTo: "setup" },
  import_failed: { title: "History cannot be read", tone: "warn" },
  broken_rule: { title: "Protocol rule broken", tone: "error" },
  failing_tool: { title: "Tool keeps failing", tone: "error" },
  tools_changed: { title: "Tool definitions changed", tone: "warn" },
  instructions_changed: { title: "Instructions changed", tone: "warn" },
  unused_tools: { title: "Unused tools", tone: "warn" },
};

/** When it happened. One that only lasts until its cause is gone has no time of its own. */
export function noticeTime({ kind, id, at, until }: Notice): string {
  const start = formatMoment(at, "minutes");
  if (kind !== "gap") return id ? start : "";
  if (!until) return `since ${start}`;
  const end = formatMoment(until, "minutes");
  return end === start ? start : `${start} – ${end}`;
}
