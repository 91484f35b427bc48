import { queryOptions } from "@tanstack/react-query";
import { type Advice, commands, type Scope } from "../bindings";
import { withoutEscapes } from "./connections";
import { dataOf } from "./data/ipc";
import { keys } from "./data/keys";
import { stoppable } from "./data/stopping";
import { countOf, formatCompact, formatCount } from "./format/quantities";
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

/** What leads, and what follows it. */
export function stakeOf({ kind, calls, failed, sessions, tokens }: Advice) {
  const [inTokens, inSessions] = [`~${formatCompact(tokens)} tokens`, countOf(sessions, "session")];
  if (kind === "unused-tools") return [inTokens, `over ${inSessions}`];
  if (kind === "large-results" || (kind === "repeats" && failed === 0))
    return [inTokens, `${countOf(calls, "call")} in ${inSessions}`];
  const failures =
    failed === calls ? countOf(calls, "call") : `${formatCount(failed)} of ${countOf(calls, "call")}`;
  return [`${failures} failed`, `in ${inSessions}`];
}

/** Null if it proposes no rule, or a rule answers it already. */
export function proposalOf(advice: Advice): Proposal | null {
  const { kind, message, rule, answeredBy } = advice;
  if (!rule || answeredBy !== null) return null;
  const [stake] = stakeOf(advice);
  return { title: ADVICE_TITLES[kind], reason: withoutEscapes(message), stake, draft: rule };
}
