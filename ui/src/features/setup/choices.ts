import type {
  ConfigChange,
  FilePlan,
  ListedConfig,
  Request,
  ServerRow,
  WrapAction,
  WrapMode,
} from "../../bindings";
import { countOf } from "../../lib/format/quantities";

/** What the user has chosen for one file. Whatever is missing, Scry decides. */
export interface Choice {
  mode?: WrapMode;
  wrap?: string[];
  unwrap?: string[];
}

export type Plans = Record<WrapAction, FilePlan[]>;

/** One file can be listed twice, for two of its scopes. */
export function keyOf({ file, scope }: Pick<Request, "file" | "scope">): string {
  return `${scope ?? ""} ${file}`;
}

/** A file that is only listed for reference starts with nothing ticked. */
export function requestFor(action: WrapAction, config: ListedConfig, choice: Choice): Request {
  const { file, scope, project, chosen } = config;
  return {
    action,
    file,
    scope,
    project,
    servers: choice[action] ?? (chosen || choice.mode ? null : []),
    mode: choice.mode ?? null,
    // A remote server is in the list only if it was ticked itself.
    remote: choice[action] !== undefined,
    everything: false,
  };
}

/** Ticks the changed servers and no others. A new remote server waits for a tick of its own. */
export function choicesFor(changes: ConfigChange[], plans: FilePlan[]): Record<string, Choice> {
  const choice = ({ request, preview }: FilePlan) => {
    const isWanted = (row: ServerRow) =>
      changes.some(
        ({ file, id, kind }) => file === request.file && id === row.id && (kind !== "new" || isPlain(row)),
      );
    return [keyOf(request), { wrap: (preview?.servers ?? []).filter(isWanted).map((row) => row.id) }];
  };
  return Object.fromEntries(plans.map(choice));
}

/** Whether a tick for its whole config may take the server along. */
export function isPlain(row: ServerRow): boolean {
  return row.state !== "remote" && !row.risky;
}

/** Equal for two sets of plans that write the same. */
export function changeOf(plans: FilePlan[]): string {
  return plans.flatMap(({ preview }) => (preview?.diffs.length ? [preview.fingerprint] : [])).join();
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
  add: ["Add", "Added"],
  delete: ["Delete", "Deleted"],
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
