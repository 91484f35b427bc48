import type { StateChange } from "../../../bindings";
import { nameOf, textOf } from "../sheet/values";

export interface Chip {
  text: string;
  tone: "gain" | "loss" | "neutral";
  /** The server's full wording. */
  title: string;
}

/** Numbers that are better low. */
const HARMS = /damage|wound|poison|curse|corruption|stress|fear|fatigue|hunger|thirst|debt|suspicion|danger/i;
/** Numbers that are neither good nor bad. */
const CLOCKS = /^(chapter|day|hour|time|turn|floor|act|scene)$/i;
const NAMES_SHOWN = 6;

export const signed = (amount: number) => `${amount < 0 ? "−" : "+"}${textOf(Math.abs(amount))}`;

export function toneOf({ amount, name, field }: StateChange): Chip["tone"] {
  if (!amount || CLOCKS.test(name) || /^(foe|enem|monster|npc|boss)/i.test(field)) return "neutral";
  return amount > 0 !== HARMS.test(name) ? "gain" : "loss";
}

function chipsOfChange(change: StateChange, hero: string | undefined): Omit<Chip, "title">[] {
  const { owner, name, amount, added, removed, initialValue, finalValue } = change;
  const isCount = owner && /^(quantity|qty|count|amount)$/i.test(name);
  const whole = owner && owner !== hero ? change.label : name;
  const label = isCount ? owner : whole.replace(/ (current|value)$/, "");
  if (amount !== null) return [{ text: `${label} ${signed(amount)}`, tone: toneOf(change) }];

  const moved = added.length + removed.length;
  if (moved > NAMES_SHOWN)
    return [{ text: `${label}: ${added.length} added, ${removed.length} removed`, tone: "neutral" }];
  if (moved > 0) {
    const carried = /^(inventory|items)$/i.test(name) && (!owner || owner === hero);
    const chip = (sign: string, tone: Chip["tone"]) => (item: string) =>
      carried
        ? { text: `${sign} ${item}`, tone }
        : { text: `${label}: ${sign} ${item}`, tone: "neutral" as const };
    return [...added.map(chip("+", "gain")), ...removed.map(chip("−", "loss"))];
  }
  const gone = finalValue === null && nameOf(initialValue);
  return [
    {
      text: gone ? `${label}: no longer ${gone}` : `${label}: ${nameOf(finalValue) ?? textOf(finalValue)}`,
      tone: "neutral",
    },
  ];
}

/** The title and the ending have places of their own. */
export function chipsOf(changes: StateChange[], hero: string | undefined): Chip[] {
  return changes
    .filter(({ field }) => field !== "title" && field !== "ending")
    .flatMap((change) => chipsOfChange(change, hero).map((chip) => ({ ...chip, title: change.description })));
}
