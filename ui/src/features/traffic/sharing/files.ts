import { create } from "zustand";
import { commands, type Export, type Scope } from "../../../bindings";
import { announce, messageOf } from "../../../lib/announce";
import { refresh } from "../../../lib/data/client";
import { dataOf } from "../../../lib/data/ipc";
import { editFilter } from "../../../lib/filter";
import { baseName } from "../../../lib/format/paths";
import { countOf } from "../../../lib/format/quantities";
import { showCalls } from "../../../lib/navigation/links";
import { resume } from "../../../lib/navigation/scope";
import { openTest } from "../replay/testRun";

const PAST_RETENTION =
  "Some imported calls are older than Scry keeps. Raise the limit in Settings, or they will be deleted.";

type Busy = "Exporting…" | "Importing…";

/** The export or import that is under way, which outlives the screen. */
export const useTransfer = create<{ busy: Busy | null }>(() => ({ busy: null }));

/** `work` gives the words for its outcome, or null if the user cancelled. */
function transfer(busy: Busy, failure: string, work: () => Promise<string | null>) {
  useTransfer.setState({ busy });
  work()
    .then(
      (text) => text && announce(text),
      (error) => announce(`${failure}: ${messageOf(error)}`, { failed: true }),
    )
    .finally(() => useTransfer.setState({ busy: null }));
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

export function saveTest(query: string, scope: Scope, leadUp: boolean) {
  transfer("Exporting…", "No test was saved", async () => {
    const options: Export = { format: "jsonl", payloads: false, conversation: false, leadUp };
    const saved = await dataOf(commands.exportCalls(query, scope, options));
    if (!saved) return null;
    openTest(saved.path);
    const { calls, leadUpCalls } = saved.exported;
    const earlier = leadUpCalls > 0 ? ` and ${countOf(leadUpCalls, "earlier call")}` : "";
    return `Saved ${countOf(calls, "call")}${earlier} to ${saved.path}.`;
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
      if (pastRetention) announce(PAST_RETENTION, { failed: true });
      if (firstAt && lastAt) times.push(Date.parse(firstAt), Date.parse(lastAt));
      refresh();
    }
    if (times.length > 0) await showPeriod(Math.min(...times), Math.max(...times));
    return told.join(" ") || null;
  });
}

/** A capture is from another folder and another time, so the scope would hide it. */
async function showPeriod(from: number, to: number) {
  const [first, last] = [new Date(from).toISOString(), new Date(to).toISOString()];
  const filter = await editFilter("", { do: "period", first, last });
  resume();
  showCalls(filter, {}, { project: null, since: null, withoutOwn: false });
}
