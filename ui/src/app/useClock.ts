import { useQuery } from "@tanstack/react-query";
import { useEffect } from "react";
import { commands } from "../bindings";
import { refresh } from "../lib/data/client";
import { dataOf } from "../lib/data/ipc";
import { keys } from "../lib/data/keys";
import { useScope } from "../lib/navigation/scope";

/** A timer that is set further ahead overflows, and fires at once. */
const LONGEST_MS = 2 ** 31 - 1;
/** A timer may fire a little early. */
const MARGIN_MS = 20;

/** Reads the store again when time alone has changed an answer, as when a call leaves "the last hour". */
export function useClock() {
  const scope = useScope();
  const { data: at, dataUpdatedAt } = useQuery({
    queryKey: keys.summaries("nextChange", scope),
    queryFn: () => dataOf(commands.nextChange(scope)),
  });
  useEffect(() => {
    if (!at) return;
    const wait = Date.parse(at) - dataUpdatedAt + MARGIN_MS;
    const timer = setTimeout(refresh, Math.min(wait, LONGEST_MS));
    return () => clearTimeout(timer);
  }, [at, dataUpdatedAt]);
}
