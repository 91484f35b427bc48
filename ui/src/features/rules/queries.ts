import { keepPreviousData, skipToken, useQuery } from "@tanstack/react-query";
import { useEffect } from "react";
import { commands, type ListedRule, type RuleDraft } from "../../bindings";
import { adviceQuery, adviceScope, proposalOf } from "../../lib/advice";
import { dataOf } from "../../lib/data/ipc";
import { keys } from "../../lib/data/keys";
import { useServers } from "../../lib/data/queries";
import { abandonable } from "../../lib/data/stopping";
import { useParams } from "../../lib/navigation/location";
import { useProject, useScope } from "../../lib/navigation/scope";
import { type Proposal, useRuleDrafts } from "../../lib/rules/drafts";
import { useFirstOrder } from "../../lib/useFirstOrder";
import { listingQuery } from "../../lib/workbench/queries";

/** The list shows at once from the file, and its effects follow. */
export function useEffects(rules: ListedRule[]) {
  const { data, error } = useQuery({
    queryKey: keys.summaries("ruleEffects"),
    queryFn: ({ signal }) => abandonable(signal, (ticket) => dataOf(commands.ruleEffects(ticket))),
    enabled: rules.length > 0,
  });
  const known = new Map(data?.rules.map((rule) => [rule.id, rule]));
  return {
    rules: rules.map((rule) => {
      const { effect, problems, remarks } = known.get(rule.id) ?? rule;
      return { ...rule, effect, problems, remarks };
    }),
    problem: error?.message ?? data?.storeProblem ?? null,
  };
}

/** The rules that advice proposes, and that are not there yet. */
export function useProposals(rules: ListedRule[]) {
  const { data = [], isPending } = useQuery(adviceQuery("", adviceScope(useScope())));
  const proposals = useFirstOrder(data, ({ id }) => id)
    .filter(({ id }) => !rules.some(({ advice }) => advice === id))
    .flatMap((advice) => proposalOf(advice) ?? []);
  return { proposals, isPending };
}

/** The proposal that the location names. Once shown it is held, so that newer advice does not take it away. */
export function useShownProposal(listed: Proposal[]): Proposal | null {
  const { pane, advice } = useParams("rules");
  const held = useRuleDrafts((drafts) => drafts.proposal);
  const named = [...(held ? [held] : []), ...listed].find(({ draft }) => draft.advice === advice);
  const shown = (pane === "proposal" && named) || null;
  useEffect(() => {
    if (shown) useRuleDrafts.setState({ proposal: shown });
  }, [shown]);
  return shown;
}

/** It holds still as calls come, so that what is added is what was read. */
export function usePreview(draft: RuleDraft | null) {
  return useQuery({
    queryKey: keys.stored("rulePreview", draft),
    queryFn: draft
      ? ({ signal }) => abandonable(signal, (ticket) => dataOf(commands.previewRule(draft, ticket)))
      : skipToken,
    placeholderData: keepPreviousData,
    gcTime: 0,
  });
}

/** Those with calls, and those of the configs. */
export function useServerNames() {
  const recorded = useServers().data ?? [];
  const configured = useQuery(listingQuery(useProject())).data?.servers.map(({ key }) => key.name) ?? [];
  return [...new Set([...recorded, ...configured])].toSorted((a, b) => a.localeCompare(b));
}

export function useToolNames(server: string | null) {
  const query = useQuery({
    queryKey: keys.summaries("toolNames", server),
    queryFn: server === null ? skipToken : () => dataOf(commands.toolNames(server)),
  });
  return query.data ?? [];
}
