import { keepPreviousData, useMutation, useQuery } from "@tanstack/react-query";
import { useEffect, useRef, useState } from "react";
import { events, type FilePlan, type WrapAction, type WrapMode } from "../../bindings";
import { queryClient, refresh } from "../../lib/data/client";
import { keys } from "../../lib/data/keys";
import { type Choice, changeOf, keyOf, likelyAction, rowsOf } from "./choices";
import { applyPlans, type Memo, readPlans, type Subject } from "./plans";

/** Calls the latest `follow` when a config changes, or may have while the user was elsewhere. */
function useConfigChanges(follow: () => void) {
  const latest = useRef(follow);
  latest.current = follow;
  useEffect(() => {
    const call = () => latest.current();
    const listening = events.configsChanged.listen(call);
    window.addEventListener("focus", call);
    return () => {
      window.removeEventListener("focus", call);
      void listening.then((stop) => stop());
    };
  }, []);
}

/** The configs of `project`, what is ticked in them, and the plan that follows. */
export function useSetup(project: string | null, added: string[]) {
  const [choices, setChoices] = useState<Record<string, Choice>>({});
  const [chosenAction, setChosenAction] = useState<WrapAction | null>(null);
  const [everything, setEverything] = useState(false);
  const [isOutdated, setOutdated] = useState(false);
  /** The config and the server whose snippet is shown. */
  const [snippetOf, showSnippet] = useState<[string, string] | null>(null);
  const memo = useRef<Memo>(new Map());

  const subject: Subject = { project, added, choices, everything };
  const queryKey = keys.manual("setup", subject);
  const query = useQuery({
    queryKey,
    queryFn: () => readPlans(subject, memo.current),
    placeholderData: keepPreviousData,
    // A diff never changes by itself, or a click could approve one that nobody has read.
    staleTime: "static",
    gcTime: 0,
  });
  const action = chosenAction ?? (query.data ? likelyAction(query.data) : "wrap");
  const plans = query.data?.[action] ?? [];
  const hasDiff = plans.some((plan) => plan.preview?.diffs.length);

  const readAgain = () => {
    memo.current = new Map();
    setOutdated(false);
    return query.refetch();
  };
  const apply = useMutation({
    mutationFn: () => applyPlans(action, plans),
    onMutate: () => setChosenAction(action),
    onSuccess: async () => {
      refresh();
      await readAgain();
    },
  });
  const failures = apply.error ? [apply.error.message] : (apply.data?.failures ?? []);
  const done = apply.data?.done ?? null;
  const isFinished = done !== null && failures.length === 0;

  const shown = useRef({ plans, chosenAction, isReadable: false });
  shown.current = { plans, chosenAction, isReadable: hasDiff && !isFinished && !query.isPlaceholderData };
  useConfigChanges(async () => {
    const own: Memo = new Map();
    memo.current = own;
    const fresh = await readPlans(subject, own).catch(() => null);
    if (!fresh || memo.current !== own) return;
    const now = shown.current;
    const next = fresh[now.chosenAction ?? likelyAction(fresh)];
    const isSafe = !now.isReadable || changeOf(next) === changeOf(now.plans);
    if (isSafe) queryClient.setQueryData(queryKey, fresh);
    setOutdated(!isSafe && queryClient.getQueryCache().find({ queryKey })?.isActive() === true);
  });

  const startOver = (next: WrapAction) => {
    apply.reset();
    showSnippet(null);
    setChosenAction(next);
  };
  const choose = (plan: FilePlan, change: (choice: Choice) => Choice) => {
    const key = keyOf(plan.request);
    startOver(action);
    setOutdated(false);
    setChoices((all) => ({ ...all, [key]: change(all[key] ?? {}) }));
  };
  const tickedIn = (plan: FilePlan) =>
    choices[keyOf(plan.request)]?.[action] ??
    rowsOf([plan])
      .filter((row) => row.picked)
      .map((row) => row.id);
  const other: WrapAction = action === "wrap" ? "unwrap" : "wrap";
  const turnTo = (next: WrapAction, all: boolean) => {
    startOver(next);
    if (all !== everything) setChoices({});
    setEverything(all);
  };

  // Until the diff has caught up with the ticks, it is not the one that the user means.
  const canApply =
    hasDiff && !isFinished && !snippetOf && !query.isFetching && !query.isPlaceholderData && !apply.isPending;

  return {
    query,
    action,
    plans,
    failures,
    done,
    isFinished,
    isOutdated,
    everything,
    snippetOf,
    showSnippet,
    busy: apply.isPending,
    canSwitch: everything || rowsOf(query.data?.[other] ?? []).some((row) => row.offer),
    tickedIn,
    modeOf: (plan: FilePlan) => choices[keyOf(plan.request)]?.mode ?? plan.preview?.mode,
    tick: (plan: FilePlan, ids: string[], on: boolean) => {
      const rest = tickedIn(plan).filter((id) => !ids.includes(id));
      choose(plan, (choice) => ({ ...choice, [action]: on ? [...rest, ...ids] : rest }));
    },
    // A tick approves a server in private mode, so ticks made for the shared file do not carry over.
    setMode: (plan: FilePlan, mode: WrapMode | undefined) => choose(plan, () => ({ mode })),
    switchAction: () => turnTo(other, false),
    unwrapEverything: () => turnTo("unwrap", true),
    /** Shows the wrapping of exactly these servers, by the key of their config. */
    reviewWrapping: (wanted: Record<string, Choice>) => {
      turnTo("wrap", false);
      memo.current = new Map();
      setOutdated(false);
      setChoices(wanted);
    },
    reread: () => {
      apply.reset();
      void readAgain();
    },
    canApply,
    apply: () => canApply && apply.mutate(),
  };
}

export type Setup = ReturnType<typeof useSetup>;
