// Reading and changing the rules. Each change is announced with its undo.

import { queryOptions, useQuery } from "@tanstack/react-query";
import { commands, type Rule, type RuleDraft, type RuleList } from "../../bindings";
import { announce, announceFailure } from "../announce";
import { queryClient, refresh } from "../data/client";
import { dataOf } from "../data/ipc";
import { keys } from "../data/keys";
import { countOf } from "../format/quantities";

const idsOf = ({ rules }: RuleList) => rules.map(({ id }) => id).join();

/** It reads only the file of rules, so any screen can afford it. */
const rulesQuery = queryOptions({
  queryKey: keys.settings("rules"),
  async queryFn({ queryKey }) {
    const list = await dataOf(commands.listRules());
    // Advice says which rule answers it, and the command line changes rules too.
    const before = queryClient.getQueryData<RuleList>(queryKey);
    if (before && idsOf(before) !== idsOf(list))
      void queryClient.invalidateQueries({ queryKey: keys.reports("advice") });
    return list;
  },
});

export const useRules = () => useQuery(rulesQuery);

async function changed() {
  refresh();
  await queryClient.invalidateQueries(rulesQuery);
}

const named = (ids: number[]) => (ids.length === 1 ? `rule ${ids[0]}` : countOf(ids.length, "rule"));

function undoing(work: () => Promise<unknown>, done: string) {
  return () =>
    void work()
      .then(changed)
      .then(() => announce(done), announceFailure("undo that"));
}

/** Gives the id of each, which for a rule that was there already is that one's. */
export async function addRules(drafts: RuleDraft[]): Promise<number[]> {
  const { rules, warning } = await dataOf(commands.addRules(drafts));
  await changed();
  const added = rules.filter(({ isNew }) => isNew);
  const ids = added.map(({ id }) => id);
  const undo = undoing(() => dataOf(commands.removeRules(ids)), `Removed ${named(ids)}`);
  if (added.length > 0)
    announce(`Added ${named(ids)}${added.length === 1 ? `: ${added[0]?.summary}` : ""}`, { undo });
  if (warning) announce(warning, { failed: true });
  return rules.map(({ id }) => id);
}

/** A rule that cannot be read cannot be put back either. */
export function removeRules(ids: number[], done = `Removed ${named(ids)}`) {
  async function removed(rules: Rule[]) {
    await changed();
    const undo = undoing(() => dataOf(commands.restoreRules(rules)), `Restored ${named(ids)}`);
    announce(done, rules.length > 0 ? { undo } : {});
  }
  return dataOf(commands.removeRules(ids)).then(removed, announceFailure(`remove ${named(ids)}`));
}
