// Rules that are not yet added. Their text may be secret, so they are only in memory, and the location has
// no more than an id.

import { create } from "zustand";
import type { Call, RuleDraft, RulesImport } from "../../bindings";
import { openScreen } from "../navigation/location";
import { EMPTY_FIELDS, type RuleFields } from "./fields";

export interface Proposal {
  title: string;
  /** Why Scry proposes it. Backticks mark code. */
  reason: string;
  /** In a few words, as "26 calls failed". */
  stake?: string;
  draft: RuleDraft;
}

export interface Imported extends RulesImport {
  file: string;
}

interface RuleDrafts {
  fields: RuleFields;
  proposal: Proposal | null;
  imported: Imported | null;
}

export const useRuleDrafts = create<RuleDrafts>(() => ({
  fields: EMPTY_FIELDS,
  proposal: null,
  imported: null,
}));

/** Shows what the rule would do. Nothing is added until the user has seen that. */
export function showProposal(proposal: Proposal) {
  useRuleDrafts.setState({ proposal });
  openScreen("rules", { pane: "proposal", advice: proposal.draft.advice });
}

/** Opens the form with these fields filled in. */
export function startRule(fields: Partial<RuleFields>) {
  useRuleDrafts.setState({ fields: { ...EMPTY_FIELDS, ...fields } });
  openScreen("rules", { pane: "new" });
}

/** For a call's tool: a hint if the call failed, and else a cap. A call that reads on is to no tool of the server's. */
export function startRuleFor({ server, tool, status, edit }: Call) {
  const readsOn = edit?.rules.some(({ action }) => action === "read_on");
  const kind = status === "tool_error" || status === "rpc_error" ? "hint" : "cap";
  startRule({ server, tool: readsOn ? null : tool, kind });
}
