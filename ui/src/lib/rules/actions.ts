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
import type { Action, AppliedAction, CallEdit } from "../../bindings";
import { countOf, formatCount, formatDuration } from "../format/quantities";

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

/** What one rule did to a call, as a sentence. */
export function describeApplied(action: AppliedAction, edit: CallEdit): string {
  const isAnswered = edit.intervention === "answered";
  const sentences: Record<AppliedAction, string> = {
    hide: isAnswered ? "The tool is hidden, so Scry refused the call." : "A tool was left out of the list.",
    note: "A note was added to a description.",
    hint: "A hint was added to the failure.",
    cap:
      edit.tokensKeptOut > 0
        ? `Capped, which kept about ${formatCount(edit.tokensKeptOut)} tokens out.`
        : "Changed for a cap.",
    read_on: "Scry answered from the rest of a capped result.",
    delay: "A planned delay held the response back.",
    fail: "A planned failure. The call was never sent.",
    keep_alive: isAnswered ? "Scry answered while the server was down." : "Changed to keep the server alive.",
    unknown: "Changed by a rule of a newer Scry.",
  };
  return sentences[action];
}

export const describeEdit = (edit: CallEdit) =>
  [...new Set(edit.rules.map(({ action }) => describeApplied(action, edit)))].join(" ") ||
  "Scry answered in the server’s place.";
