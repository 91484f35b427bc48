import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { useEffect, useEffectEvent, useState } from "react";
import { commands } from "../../bindings";
import { queryClient } from "../../lib/data/client";
import { CommandError, dataOf } from "../../lib/data/ipc";
import { keys } from "../../lib/data/keys";
import { termsQuery } from "../../lib/filter";
import { join } from "./typing";
import type { useFilterText } from "./useFilterText";

/** Long enough that a search of a large store does not start with every letter. */
const TYPING_PAUSE_MS = 150;

/** How the text being typed could go on, and what is wrong with it. It is applied when the typing pauses. */
export function useSuggestions(filter: ReturnType<typeof useFilterText>, cursor: number, focused: boolean) {
  const { text } = filter;
  const [settled, setSettled] = useState(text);
  useEffect(() => {
    const timer = setTimeout(() => setSettled(text), TYPING_PAUSE_MS);
    return () => clearTimeout(timer);
  }, [text]);

  const parsed = useQuery(termsQuery(text));
  const { data: completions, isPlaceholderData: stale } = useQuery({
    queryKey: keys.stored("completions", text, cursor),
    queryFn: () => dataOf(commands.completeFilter(text, cursor)),
    placeholderData: keepPreviousData,
    gcTime: 0,
    enabled: focused,
  });

  const typed = completions && text.slice(completions.span.start, completions.span.end);
  const items = focused ? (completions?.items ?? []) : [];
  // `ser` or `server:gi` on the way to `server:github` is neither an error nor worth an empty table.
  const halfTyped =
    Boolean(typed) && items.length > 0 && !items.some((item) => item.finished && item.text === typed);
  const paused = settled === text && !(focused && stale) && !parsed.isPending;
  const ready = paused && !halfTyped;

  const apply = useEffectEvent(async (text: string, isUsable: boolean) => {
    // While the text as a whole is no filter, its terms that were one and are still there go on applying.
    const before = isUsable ? [] : await queryClient.query(termsQuery(filter.now().applied)).catch(() => []);
    const kept = before.map((term) => term.text).filter((term) => ` ${text} `.includes(` ${term} `));
    if (filter.now().text === text) filter.change({ applied: isUsable ? text : join(...kept) });
  });
  const isUsable = ready && parsed.isSuccess;
  useEffect(() => {
    if (paused) void apply(text, isUsable);
  }, [paused, isUsable, text]);

  return { items, ready, fault: parsed.error instanceof CommandError ? parsed.error : null };
}
