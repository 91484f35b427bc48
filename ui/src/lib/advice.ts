import { queryOptions } from "@tanstack/react-query";
import { type Advice, commands, type Scope } from "../bindings";
import { withoutEscapes } from "./connections";
import { dataOf } from "./data/ipc";
import { keys } from "./data/keys";
import { stoppable } from "./data/stopping";
import type { Proposal } from "./rules/drafts";

/** A dear report outlasts a look at its calls. */
export const KEPT_MS = 5 * 60_000;

export const ADVICE_TITLES: Record<Advice["kind"], string> = {
  lesson: "Lesson for agents",
  failing: "Failing tool",
  "large-results": "Large results",
  timeouts: "Timeouts",
  crashes: "Crashes",
  outages: "Outages",
  repeats: "Repeated calls",
  "unused-tools": "Unused tools",
};

/** A lesson takes several sessions, which a few hours seldom hold. So advice is from 30 days at least. */
export const adviceScope = (scope: Scope) => ({
  ...scope,
  since: scope.since === null ? null : ("30d" as const),
});

export const adviceQuery = (filter: string, scope: Scope) =>
  queryOptions({
    queryKey: keys.reports("advice", filter, scope),
    queryFn: ({ signal }) => stoppable(signal, (ticket) => dataOf(commands.advice(filter, scope, ticket))),
    gcTime: KEPT_MS,
  });

/** Null if it proposes no rule, or a rule answers it already. */
export function proposalOf({ kind, message, rule, answeredBy }: Advice): Proposal | null {
  if (!rule || answeredBy !== null) return null;
  return { title: ADVICE_TITLES[kind], reason: withoutEscapes(message), draft: rule };
}
