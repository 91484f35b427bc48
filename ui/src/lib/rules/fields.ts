// A rule as it is typed.

import type { Action, RuleDraft } from "../../bindings";
import { type ActionKind, isFault } from "./actions";

export interface RuleFields {
  kind: ActionKind;
  server: string | null;
  /** Null for every tool. */
  tool: string | null;
  when: string;
  text: string;
  tokens: string;
  seconds: string;
  forMs: number;
  /** One path a line. */
  watch: string;
  advice: string | null;
}

export const EMPTY_FIELDS: RuleFields = {
  kind: "cap",
  server: null,
  tool: null,
  when: "",
  text: "",
  tokens: "4000",
  seconds: "5",
  forMs: 3_600_000,
  watch: "",
  advice: null,
};

/** What is still to be filled in, as a sentence. */
type Missing = string;

const MAX_U32 = 2 ** 32 - 1;

/** "4000", "4,000" or "4k". */
function tokensOf(typed: string): number | null {
  const text = typed.trim().toLowerCase();
  if (/^\d+(\.\d+)?k$/.test(text)) return Math.round(Number.parseFloat(text) * 1000);
  return /^(\d+|\d{1,3}(,\d{3})+)$/.test(text) ? Number(text.replaceAll(",", "")) : null;
}

function actionOf({ kind, text, tokens, seconds, watch }: RuleFields): Action | Missing {
  switch (kind) {
    case "hide":
      return { kind };
    case "cap": {
      const count = tokensOf(tokens);
      return count === null || count > MAX_U32
        ? "Give the cap as a number of tokens, such as 4000."
        : { kind, tokens: count };
    }
    case "delay":
      return /^\d*\.?\d+$/.test(seconds.trim())
        ? { kind, ms: Math.min(Math.round(Number(seconds) * 1000), MAX_U32) }
        : "Give the delay in seconds, such as 5 or 0.25.";
    case "keep-alive":
      return { kind, watch: watch.split("\n").flatMap((path) => path.trim() || []) };
    default:
      return text.trim() === "" ? "Write the text that the model will get." : { kind, text: text.trim() };
  }
}

/** Fields that the action does not take are left out. */
export function draftOf(fields: RuleFields): RuleDraft | Missing {
  const { kind, server, tool, when, forMs, advice } = fields;
  if (server === null) return "Choose a server.";
  const action = actionOf(fields);
  if (typeof action === "string") return action;
  const calls = kind === "keep-alive" ? { tool: null, when: null } : { tool, when: when.trim() || null };
  return { server, ...calls, action, forMs: isFault(kind) ? forMs : null, advice };
}

export function fieldsOf({ server, tool, when, action, forMs, advice }: RuleDraft): RuleFields {
  return {
    ...EMPTY_FIELDS,
    kind: action.kind,
    server,
    tool,
    when: when ?? "",
    forMs: forMs ?? EMPTY_FIELDS.forMs,
    advice,
    ...("text" in action && { text: action.text }),
    ...(action.kind === "cap" && { tokens: String(action.tokens) }),
    ...(action.kind === "delay" && { seconds: String(action.ms / 1000) }),
    ...(action.kind === "keep-alive" && { watch: action.watch?.join("\n") ?? "" }),
  };
}
