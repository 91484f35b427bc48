import { commands, type FilePlan, type Request, type WrapAction } from "../../bindings";
import { dataOf } from "../../lib/data/ipc";
import { type Choice, describe, keyOf, type Plans, requestFor, restarts } from "./choices";

export interface Done {
  action: WrapAction;
  title: string;
  restarts: string[];
  backups: string[];
  warnings: string[];
}

export interface Subject {
  project: string | null;
  added: string[];
  choices: Record<string, Choice>;
  /** Whether the plans are for unwrapping everything. */
  everything: boolean;
}

export interface Reading extends Plans {
  /** The clients that have no config with servers. */
  missing: string[];
  /** By file, as a broken one has no preview to tell. */
  clients: Record<string, string | null>;
}

/** What has been read since the files were last known to change, so that a tick plans one file only. */
export type Memo = Map<string, Promise<unknown>>;

function once<T>(memo: Memo, key: unknown, read: () => Promise<T>): Promise<T> {
  const name = JSON.stringify(key);
  if (!memo.has(name)) memo.set(name, read());
  return memo.get(name) as Promise<T>;
}

export async function readPlans(
  { project, added, choices, everything }: Subject,
  memo: Memo,
): Promise<Reading> {
  const plan = (request: Request) => once(memo, request, () => dataOf(commands.planConfig(request)));
  if (everything) {
    const all = await once(memo, "everything", () => dataOf(commands.planUnwrappingAll(project)));
    const narrow = (whole: FilePlan) => {
      const { unwrap: servers = null, mode = null } = choices[keyOf(whole.request)] ?? {};
      return servers || mode ? plan({ ...whole.request, servers, mode }) : whole;
    };
    return { wrap: [], unwrap: await Promise.all(all.map(narrow)), missing: [], clients: {} };
  }
  const { configs, missing } = await once(memo, "list", () => dataOf(commands.listConfigs(project, added)));
  const plansTo = (action: WrapAction) =>
    Promise.all(configs.map((config) => plan(requestFor(action, config, choices[keyOf(config)] ?? {}))));
  const [wrap, unwrap] = await Promise.all([plansTo("wrap"), plansTo("unwrap")]);
  return {
    wrap,
    unwrap,
    missing,
    clients: Object.fromEntries(configs.map(({ file, client }) => [file, client])),
  };
}

/** Writes each file's plan as it was shown. One that fails does not stop the others. */
export async function applyPlans(action: WrapAction, plans: FilePlan[]) {
  const written: FilePlan[] = [];
  const [backups, warnings, failures]: [string[], string[], string[]] = [[], [], []];
  for (const plan of plans) {
    if (!plan.preview?.diffs.length) continue;
    const outcome = await commands.applyConfig(plan.request, plan.preview.fingerprint);
    if (outcome.status === "error") {
      failures.push(outcome.error.message);
      continue;
    }
    written.push(plan);
    backups.push(...outcome.data.backups);
    warnings.push(...outcome.data.warnings);
  }
  const done: Done = {
    action,
    title: describe(action, written).done,
    restarts: restarts(written),
    backups,
    warnings,
  };
  return { done: written.length > 0 ? done : null, failures };
}
