import type { FilePlan, Request, ServerRow, WrapAction, WrapMode } from "../bindings";
import { countOf } from "../format/quantities";

/** What the user has chosen for one file. Whatever is missing, Scry decides. */
export interface Choice {
  mode?: WrapMode;
  wrap?: string[];
  unwrap?: string[];
}

export type Plans = Record<WrapAction, FilePlan[]>;

/** A file that is only listed for reference starts with nothing ticked. */
export function requestFor(action: WrapAction, file: string, choice: Choice, ticked: boolean): Request {
  return {
    action,
    file,
    servers: choice[action] ?? (ticked ? null : []),
    mode: action === "wrap" ? (choice.mode ?? null) : null,
  };
}

export function rowsOf(plans: FilePlan[]): ServerRow[] {
  return plans.flatMap((plan) => plan.preview?.servers ?? []);
}

export function isStale(row: ServerRow): boolean {
  return row.state === "stale" || row.state === "orphaned";
}

/** Wrapping, unless there is nothing left to wrap and something to unwrap. */
export function likelyAction(plans: Plans): WrapAction {
  const wrap = rowsOf(plans.wrap);
  const hasWork = wrap.some((row) => row.picked || isStale(row));
  return !hasWork && rowsOf(plans.unwrap).some((row) => row.picked) ? "unwrap" : "wrap";
}

const VERBS = {
  wrap: ["Wrap", "Wrapped"],
  unwrap: ["Unwrap", "Unwrapped"],
  repair: ["Repair", "Repaired"],
  refresh: ["Refresh", "Refreshed"],
  remove: ["Remove", "Removed"],
  update: ["Update", "Updated"],
} as const;

/** "Wrap 4 servers", and what to say afterwards. */
export function describe(action: WrapAction, plans: FilePlan[]): { todo: string; done: string } {
  const picked = rowsOf(plans).filter((row) => row.picked);
  const steps = new Set(picked.map((row) => row.offer));
  const mixed = steps.size === 0 || steps.has(action) ? action : "update";
  const step = (steps.size === 1 && picked[0]?.offer) || mixed;
  const [todo, done] = VERBS[step];
  if (picked.length === 0) return { todo, done };
  const copies = picked.length === 1 ? "1 private copy" : `${picked.length} private copies`;
  const what = step === "refresh" || step === "remove" ? copies : countOf(picked.length, "server");
  return { todo: `${todo} ${what}`, done: `${done} ${what}` };
}

/** "Restart Claude Code", for each client whose file changes. */
export function restarts(plans: FilePlan[]): string[] {
  return [...new Set(plans.flatMap(({ preview }) => (preview?.diffs.length ? [preview.restart] : [])))];
}

/** Spells out the characters that could make a command look like another. */
export function visible(text: string): string {
  return text.replace(/[\p{Cc}\p{Bidi_Control}]/gu, (hidden) =>
    hidden === "\t" ? hidden : `\\u${hidden.charCodeAt(0).toString(16).padStart(4, "0")}`,
  );
}
