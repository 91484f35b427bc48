// A file of rules for component tests.

import { vi } from "vitest";
import type { ListedRule, RuleDraft, RuleEffect, RuleList, RulePreview } from "../bindings";
import type { Mocks } from "./ipc";

export const CAP: RuleDraft = {
  server: "shop",
  tool: "search",
  when: null,
  action: { kind: "cap", tokens: 2000 },
  forMs: null,
  advice: null,
};

const summaryOf = ({ action, tool, server }: RuleDraft) => `${action.kind} \`${tool ?? server}\``;

export function aRule(
  id: number,
  draft: Partial<RuleDraft> = {},
  rest: Partial<ListedRule> = {},
): ListedRule {
  const { forMs, ...rule } = { ...CAP, ...draft };
  return {
    id,
    ...rule,
    createdAt: new Date().toISOString(),
    until: forMs === null ? null : new Date(Date.now() + forMs).toISOString(),
    summary: summaryOf({ ...rule, forMs }),
    ended: false,
    effect: null,
    problems: [],
    remarks: [],
    ...rest,
  };
}

export const anEffect = (rest: Partial<RuleEffect> = {}): RuleEffect => ({
  calls: 12,
  query: "rule:1",
  reads: 2,
  lists: 3,
  restarts: 0,
  tokensKeptOut: 48_000,
  tokensReadBack: 3000,
  tokensAdded: 900,
  tokensSaved: 44_100,
  failures: null,
  verdict: "helps",
  summary: "It helps.",
  ...rest,
});

export const previewOf = (draft: RuleDraft, rest: Partial<RulePreview> = {}): RulePreview => ({
  draft,
  summary: summaryOf(draft),
  texts: [
    { place: "The end", before: "the server’s words", added: `Scry’s ${JSON.stringify(draft.action)}` },
  ],
  past: {
    calls: 7,
    sessions: 2,
    query: "past",
    tokensKeptOut: 90_000,
    tokensAdded: 400,
    blocked: 0,
    blockedQuery: null,
    summary: "It would have touched 7 calls.",
  },
  remarks: [],
  existing: null,
  ...rest,
});

/** The commands, over a list that they change. */
export function ruleFile(initial: ListedRule[] = [], rest: Partial<RuleList> = {}) {
  let rules = initial;
  let lastId = Math.max(0, ...rules.map(({ id }) => id));
  const list = () => ({ rules, unreadable: [], fileProblem: null, storeProblem: null, ...rest });
  const addRules = vi.fn((drafts: RuleDraft[]) => {
    const added = drafts.map((draft) => aRule(++lastId, draft));
    rules = [...rules, ...added];
    return { rules: added.map((rule) => ({ ...rule, isNew: true })), warning: null };
  });
  const mocks = {
    listRules: list,
    ruleEffects: list,
    previewRule: (draft) => previewOf(draft),
    addRules,
    removeRules(ids) {
      const removed = rules.filter(({ id }) => ids.includes(id));
      rules = rules.filter((rule) => !removed.includes(rule));
      return removed;
    },
    restoreRules(removed) {
      rules = [...rules, ...(removed as ListedRule[])];
      return null;
    },
  } satisfies Mocks;
  return { mocks, addRules, ids: () => rules.map(({ id }) => id).toSorted() };
}
