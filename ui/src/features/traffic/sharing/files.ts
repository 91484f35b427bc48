import { create } from "zustand";
import { commands, type Export, type Scope } from "../../../bindings";
import { refresh } from "../../../lib/data/client";
import { dataOf } from "../../../lib/data/ipc";
import { baseName } from "../../../lib/format/paths";
import { countOf } from "../../../lib/format/quantities";
import { showCalls } from "../../../lib/navigation/links";
import { resume } from "../../../lib/navigation/scope";

interface Transfer {
  busy: "Exporting…" | "Importing…" | null;
  outcome: { text: string; failed: boolean } | null;
}

/** The export or import that is under way, and how the last one ended. Both outlive the screen. */
export const useTransfer = create<Transfer>(() => ({ busy: null, outcome: null }));

/** `work` gives the words for its outcome, or null if the user cancelled. */
function transfer(busy: Transfer["busy"], failure: string, work: () => Promise<string | null>) {
  useTransfer.setState({ busy, outcome: null });
  work().then(
    (text) => useTransfer.setState({ busy: null, outcome: text ? { text, failed: false } : null }),
    (error: Error) =>
      useTransfer.setState({ busy: null, outcome: { text: `${failure}: ${error.message}`, failed: true } }),
  );
}

export function exportCalls(query: string, scope: Scope, options: Export) {
  transfer("Exporting…", "Nothing was exported", async () => {
    const saved = await dataOf(commands.exportCalls(query, scope, options));
    if (!saved) return null;
    const { calls, conversations } = saved.exported;
    const caution =
      conversations > 0
        ? ` It holds the prompts, thinking and answers of ${countOf(conversations, "turn")}.`
        : "";
    return `Exported ${countOf(calls, "call")} to ${saved.path}.${caution}`;
  });
}

export function importCaptures() {
  transfer("Importing…", "Could not import", async () => {
    const paths = await dataOf(commands.chooseFiles("Import a capture"));
    const told: string[] = [];
    const times: number[] = [];
    for (const path of paths) {
      const { calls, knownCalls, firstAt, lastAt, pastRetention } = await dataOf(
        commands.importCapture(path),
      );
      const known = knownCalls > 0 ? ` Scry already had ${countOf(knownCalls, "call")}.` : "";
      told.push(`Imported ${countOf(calls, "call")} from ${baseName(path)}.${known}`);
      if (pastRetention)
        told.push("Some are older than Scry keeps: raise the limit in Settings, or they will be deleted.");
      if (firstAt && lastAt) times.push(Date.parse(firstAt), Date.parse(lastAt) + 1);
      refresh();
    }
    if (times.length > 0) showPeriod(Math.min(...times), Math.max(...times));
    return told.join(" ") || null;
  });
}

/** A capture is from another folder and another time, so the scope would hide it. */
function showPeriod(from: number, to: number) {
  const second = (ms: number) => new Date(ms).toISOString().replace(/\.\d+/, "");
  resume();
  showCalls(
    `since:${second(from)} until:${second(to + 1000)}`,
    {},
    { project: null, since: null, withoutOwn: false },
  );
}
