import type { Source } from "../bindings";
import { formatDuration } from "../lib/format/quantities";

export const TRANSCRIPT_DURATION = "Timed from the transcript, so it can include a wait for permission.";

/** A transcript's duration is only an upper bound on the time that the tool took. */
export function CallDuration({ ms, source }: { ms: number | null; source: Source }) {
  if (source === "wire" || ms === null) return formatDuration(ms);
  return <span data-tooltip={TRANSCRIPT_DURATION}>≤ {formatDuration(ms)}</span>;
}
