import { keepPreviousData, useMutation, useQuery } from "@tanstack/react-query";
import { useEffect, useState } from "react";
import { commands, type FilePlan, type WrapAction, type WrapMode } from "../bindings";
import { refresh } from "../data/client";
import { dataOf } from "../data/ipc";
import { type Choice, describe, likelyAction, type Plans, requestFor, restarts, rowsOf } from "./choices";

export interface Done {
  action: WrapAction;
  title: string;
  restarts: string[];
  backups: string[];
  warnings: string[];
}

async function readPlans(project: string | null, added: string[], choices: Record<string, Choice>) {
  const files = await dataOf(commands.listConfigs(project, added));
  const plansTo = (action: WrapAction) =>
    Promise.all(
      files.map(({ file, chosen }) =>
        dataOf(commands.planConfig(requestFor(action, file, choices[file] ?? {}, chosen))),
      ),
    );
  const [wrap, unwrap] = await Promise.all([plansTo("wrap"), plansTo("unwrap")]);
  return { wrap, unwrap } satisfies Plans;
}

/** Writes each file's plan as it was shown. One that fails does not stop the others. */
async function applyPlans(action: WrapAction, plans: FilePlan[]) {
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

/** The configs of `project`, what is ticked in them, and the plan that follows. */
export function useSetup(project: string | null, added: string[]) {
  const [choices, setChoices] = useState<Record<string, Choice>>({});
  const [chosenAction, setChosenAction] = useState<WrapAction | null>(null);

  const query = useQuery({
    queryKey: ["setup", project, added, choices],
    queryFn: () => readPlans(project, added, choices),
    placeholderData: keepPreviousData,
    // A diff never changes by itself, or a click could approve one that nobody has read.
    staleTime: "static",
    gcTime: 0,
  });
  const action = chosenAction ?? (query.data ? likelyAction(query.data) : "wrap");
  const plans = query.data?.[action] ?? [];
  const hasDiff = plans.some((plan) => plan.preview?.diffs.length);

  const apply = useMutation({
    mutationFn: () => applyPlans(action, plans),
    onMutate: () => setChosenAction(action),
    onSuccess: async () => {
      refresh();
      await query.refetch();
    },
  });

  // Coming back from the editor with a broken file mended, the user should not have to ask.
  const { refetch } = query;
  useEffect(() => {
    if (hasDiff) return;
    const reread = () => void refetch();
    window.addEventListener("focus", reread);
    return () => window.removeEventListener("focus", reread);
  }, [hasDiff, refetch]);

  const choose = (file: string, change: (choice: Choice) => Choice) => {
    apply.reset();
    setChosenAction(action);
    setChoices((all) => ({ ...all, [file]: change(all[file] ?? {}) }));
  };
  const tickedIn = (plan: FilePlan) =>
    choices[plan.request.file]?.[action] ??
    rowsOf([plan])
      .filter((row) => row.picked)
      .map((row) => row.name);
  const other: WrapAction = action === "wrap" ? "unwrap" : "wrap";
  const failures = apply.error ? [apply.error.message] : (apply.data?.failures ?? []);

  const done = apply.data?.done ?? null;
  const isFinished = done !== null && failures.length === 0;
  // Until the diff has caught up with the ticks, it is not the one that the user means.
  const canApply =
    hasDiff && !isFinished && !query.isFetching && !query.isPlaceholderData && !apply.isPending;

  return {
    query,
    action,
    plans,
    failures,
    done,
    isFinished,
    busy: apply.isPending,
    canSwitch: rowsOf(query.data?.[other] ?? []).some((row) => row.offer),
    tickedIn,
    modeOf: (plan: FilePlan) => choices[plan.request.file]?.mode ?? plan.preview?.mode,
    tick: (plan: FilePlan, names: string[], on: boolean) => {
      const rest = tickedIn(plan).filter((name) => !names.includes(name));
      choose(plan.request.file, (choice) => ({ ...choice, [action]: on ? [...rest, ...names] : rest }));
    },
    // A tick approves a server in private mode, so ticks made for the shared file do not carry over.
    setMode: (plan: FilePlan, mode: WrapMode) => choose(plan.request.file, () => ({ mode })),
    switchAction: () => {
      apply.reset();
      setChosenAction(other);
    },
    reread: () => {
      apply.reset();
      void refetch();
    },
    canApply,
    apply: () => canApply && apply.mutate(),
  };
}

export type Setup = ReturnType<typeof useSetup>;
