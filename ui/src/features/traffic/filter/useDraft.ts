import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { useEffect, useState } from "react";
import { commands, type Term } from "../../../bindings";
import { CommandError, dataOf } from "../../../lib/data/ipc";
import { keys } from "../../../lib/data/keys";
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
    queryKey: keys.manual("filter", draft),
    queryFn: () => dataOf(commands.parseFilter(draft)),
  });
  const { data: completions, isPlaceholderData: stale } = useQuery({
    queryKey: keys.stored("completions", draft, cursor),
    queryFn: () => dataOf(commands.completeFilter(draft, cursor)),
    placeholderData: keepPreviousData,
    gcTime: 0,
    enabled: focused,
  });

  const typed = completions && draft.slice(completions.span.start, completions.span.end);
  const items = focused ? (completions?.items ?? []) : [];
  // `ser` or `server:gi` on the way to `server:github` is neither an error nor worth an empty table.
  const halfTyped =
    Boolean(typed) && items.length > 0 && !items.some((item) => item.finished && item.text === typed);
  const paused = settled === draft && !(focused && stale) && !parsed.isPending;
  const ready = paused && !halfTyped;

  const usable = ready ? parsed.data : undefined;
  useEffect(() => {
    if (!paused) return;
    // While the draft as a whole is no filter, its terms that were one and are still there go on applying.
    const stillTyped = (term: Term) => ` ${draft} `.includes(` ${term.text} `);
    useTrafficView.setState(({ draftTerms }) => ({ draftTerms: usable ?? draftTerms.filter(stillTyped) }));
  }, [paused, usable, draft]);

  const fault = parsed.error instanceof CommandError ? parsed.error : null;
  return { items, fault, ready };
}
