// The words and icons for what a rule does.

import {
  EyeOff,
  HeartPulse,
  Hourglass,
  Lightbulb,
  type LucideIcon,
  ScissorsLineDashed,
  StickyNote,
  Zap,
} from "lucide-react";
import type { Action, AppliedAction, Call } from "../../bindings";
import { countOf, formatDuration } from "../format/quantities";

export type ActionKind = Action["kind"];

interface Words {
  word: string;
  /** On a button that leads to such a rule. */
  step: string;
  icon: LucideIcon;
  about: string;
}

export const ACTIONS: Record<ActionKind, Words> = {
  cap: {
    word: "Cap",
    step: "Cap it",
    icon: ScissorsLineDashed,
    about: "The model gets the first part of a long result, and can read on or search the rest.",
  },
  note: {
    word: "Note",
    step: "Add note",
    icon: StickyNote,
    about: "Your text follows the tool’s description.",
  },
  hint: { word: "Hint", step: "Add hint", icon: Lightbulb, about: "Your text follows each failed result." },
  hide: {
    word: "Hide",
    step: "Hide",
    icon: EyeOff,
    about: "The tool leaves the list, and a call to it gets an error. This is no security boundary.",
  },
  delay: {
    word: "Delay",
    step: "Delay",
    icon: Hourglass,
    about: "A planned fault: the response comes later.",
  },
  fail: {
    word: "Fail",
    step: "Fail",
    icon: Zap,
    about: "A planned fault: the client gets a tool error, and the call is never sent.",
  },
  "keep-alive": {
    word: "Keep alive",
    step: "Keep alive",
    icon: HeartPulse,
    about: "Clients stay connected across a crash, a restart or a change of watched files.",
  },
};

export const isFault = (kind: ActionKind | AppliedAction) => kind === "delay" || kind === "fail";

/** "Cap at 2,000 tokens". */
export function actionTitle(action: Action): string {
  if (action.kind === "cap") return `Cap at ${countOf(action.tokens, "token")}`;
  return action.kind === "delay" ? `Delay by ${formatDuration(action.ms)}` : ACTIONS[action.kind].word;
}

type EditedCall = Pick<Call, "method" | "status" | "edit">;

const IN_A_LIST: Partial<Record<AppliedAction, string>> = {
  hide: "A tool was left out of the list.",
  note: "A note was added to a description.",
  cap: "The list was changed, so that the model can read on in a capped result.",
};

/** What one rule did to a call, as a sentence. */
export function describeApplied(action: AppliedAction, { method, status, edit }: EditedCall): string {
  if (action === "keep_alive" && (status === "lost" || edit?.intervention))
    return "The server gave no response, so Scry sent an error and kept the client connected.";
  if (method === "tools/list") return IN_A_LIST[action] ?? "The list was changed.";
  if (method === "initialize" || method === "server/discover")
    return "The client was told that lists can change.";
  const sentences: Partial<Record<AppliedAction, string>> = {
    hide: "The tool is hidden, so Scry refused the call.",
    hint: "A hint was added to the failure.",
    cap: `Capped, which kept about ${countOf(edit?.tokensKeptOut ?? 0, "token")} out.`,
    read_on: "Scry answered from the rest of a capped result.",
    delay: "A planned delay held the response back.",
    fail: "A planned failure. The call was never sent.",
  };
  return sentences[action] ?? "The response was changed.";
}

export const describeEdit = (call: EditedCall) =>
  [...new Set(call.edit?.rules.map(({ action }) => describeApplied(action, call)))].join(" ") ||
  "Scry answered in the server’s place.";
