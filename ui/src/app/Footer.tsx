import { TriangleAlert } from "lucide-react";
import type { RecordingState } from "../bindings";
import { chordLabel } from "../lib/actions/chord";
import { useActionGroups } from "../lib/actions/registry";
import { useAnnouncement } from "../lib/announce";
import { useNotices, useRecordingState } from "../lib/data/queries";
import { countOf } from "../lib/format/quantities";
import { NOTICE_KINDS } from "../lib/notices";
import { goTo, useScope } from "../lib/workspace";
import "./Footer.css";

function Keys() {
  const groups = Object.values(useActionGroups());
  const hints = new Map<string, Set<string>>();
  for (const { hint, keys } of groups.flatMap((group) => group.actions)) {
    if (hint && keys?.[0]) hints.set(hint, (hints.get(hint) ?? new Set<string>()).add(chordLabel(keys[0])));
  }
  return (
    <div className="footer-keys">
      {[...hints].map(([hint, labels]) => (
        <span key={hint}>
          <kbd>{[...labels].join(" ")}</kbd> {hint}
        </span>
      ))}
    </div>
  );
}

function describe({ running, calls, wrapped }: RecordingState): string {
  if (running === 0 && calls === 0)
    return wrapped ? "Waiting for a client to start a server" : "Not recording yet";
  const now = running > 0 ? `Recording ${countOf(running, "server")}` : "No server running";
  return `${now} · ${countOf(calls, "call")} stored on this machine`;
}

export function Footer() {
  const recording = useRecordingState().data;
  const announcement = useAnnouncement((state) => state.current);
  const loss = useNotices(useScope()).data?.find((notice) => NOTICE_KINDS[notice.kind].hidesCalls);
  return (
    <footer className="footer">
      <Keys />
      <output className="footer-announcement truncate" data-failed={announcement?.failed}>
        {announcement?.text}
      </output>
      {loss && (
        <button type="button" className="footer-notice tone-warn" onClick={() => goTo("overview")}>
          <TriangleAlert />
          {NOTICE_KINDS[loss.kind].title}
        </button>
      )}
      {recording && <span className="footer-state number">{describe(recording)}</span>}
    </footer>
  );
}
