import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { useEffect, useState } from "react";
import { commands } from "../../bindings";
import { CommandError, dataOf } from "../../data/ipc";
import { useTrafficView } from "../view";

/** Long enough that a search of a large store does not start with every letter. */
const TYPING_PAUSE_MS = 150;

/** What the store says about the text being typed: how it could go on, and what is wrong with it. */
export function useDraft(draft: string, cursor: number, focused: boolean) {
  const [settled, setSettled] = useState(draft);
  useEffect(() => {
    const timer = setTimeout(() => setSettled(draft), TYPING_PAUSE_MS);
    return () => clearTimeout(timer);
  }, [draft]);

  const parsed = useQuery({
    queryKey: ["filter", draft],
    queryFn: () => dataOf(commands.parseFilter(draft)),
  });
  const { data: completions, isPlaceholderData: stale } = useQuery({
    queryKey: ["completions", draft, cursor],
    queryFn: () => dataOf(commands.completeFilter(draft, cursor)),
    placeholderData: keepPreviousData,
    gcTime: 0,
    enabled: focused,
  });

  const typed = completions && draft.slice(completions.span.start, completions.span.end);
  const items = focused ? (completions?.items ?? []) : [];
  // `server:gi` on the way to `server:github` is neither an error nor worth an empty table.
  const halfTyped = items.some((item) => item.finished) && !items.some((item) => item.text === typed);
  const ready = settled === draft && !halfTyped && !(focused && stale);

  const draftTerms = ready || draft === "" ? parsed.data : undefined;
  useEffect(() => {
    if (draftTerms) useTrafficView.setState({ draftTerms });
  }, [draftTerms]);

  const fault = parsed.error instanceof CommandError ? parsed.error : null;
  return { items, fault, ready };
}
