// Which project and time range show imported history best.

import { commands } from "../../bindings";
import { dataOf } from "../data/ipc";
import type { Since } from "../navigation/ranges";

const WIDENING: Since[] = ["3h", "24h", "7d", "30d", null];
/** Enough to fill a chart, however long the history is. */
const PLENTY = 10_000;

/** The narrowest of a widening list of ranges that holds most of what the widest does. */
function narrowestFull(counts: number[]): number {
  const wanted = Math.min(0.8 * (counts.at(-1) ?? 0), PLENTY);
  return counts.findIndex((count) => count >= wanted);
}

async function fitProject(project: string | null) {
  const scopes = WIDENING.map((since) => ({ project, since, lastCall: null }));
  const calls = await Promise.all(
    scopes.map(async (scope) => (await dataOf(commands.countCalls("", scope, null))).total),
  );
  const hasCalls = calls.some(Boolean);
  const counts = hasCalls
    ? calls
    : await Promise.all(
        scopes.map(
          async (scope) =>
            (await dataOf(commands.findTurns("", scope, { sort: "time", descending: true, limit: 0 }, null)))
              .total,
        ),
      );
  return counts.some(Boolean) ? { project, since: WIDENING[narrowestFull(counts)] ?? null, hasCalls } : null;
}

/** Stays in `project` if it has any history. Null if nothing has. */
export async function fitHistory(project: string | null) {
  return (await fitProject(project)) ?? (project === null ? null : fitProject(null));
}
