import { TriangleAlert } from "lucide-react";
import type { RecordingState } from "../bindings";
import { type Chord, chordLabel } from "../lib/actions/chord";
import { useActionGroups } from "../lib/actions/registry";
import { useNotices, useRecordingState } from "../lib/data/queries";
import { countOf } from "../lib/format/quantities";
import { goTo } from "../lib/navigation/location";
import { useChosenScope } from "../lib/navigation/scope";
import { NOTICE_KINDS } from "../lib/notices";
import { KeyList } from "./KeyList";
import "./Footer.css";

/** Moving comes first and closing last. Other keys stand between, by their name. */
const FIRST = ["j", "k", "up", "down", "left", "right", "/", "[", "]", "enter", "mod+enter"];
const rank = (chord: Chord) =>
  FIRST.includes(chord) ? FIRST.indexOf(chord) : FIRST.length + Number(chord === "esc");

function Keys() {
  const hinted = Object.values(useActionGroups())
    .flatMap((group) => group.actions)
    .flatMap(({ hint, keys: [chord] = [] }) => (hint && chord ? { hint, chord } : []))
    .sort(
      (a, b) => rank(a.chord) - rank(b.chord) || (`${a.chord} ${a.hint}` < `${b.chord} ${b.hint}` ? -1 : 1),
    );
  const hints = new Map<string, Set<string>>();
  for (const { hint, chord } of hinted)
    hints.set(hint, (hints.get(hint) ?? new Set<string>()).add(chordLabel(chord)));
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
  const loss = useNotices(useChosenScope()).data?.find((notice) => NOTICE_KINDS[notice.kind].hidesCalls);
  return (
    <footer className="footer">
      <Keys />
      {loss && (
        <button type="button" className="footer-notice tone-warn" onClick={() => goTo("overview")}>
          <TriangleAlert />
          {NOTICE_KINDS[loss.kind].title}
        </button>
      )}
      {recording && <span className="footer-state number">{describe(recording)}</span>}
      <KeyList />
    </footer>
  );
}
