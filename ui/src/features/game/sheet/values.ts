// Reading a state that may have any shape.

export type Fields = Record<string, unknown>;

const ABBREVIATION = /\b(hp|mp|xp|exp|sp|ac|npc|id)\b/g;
const LONGEST = 240;
const numbers = new Intl.NumberFormat("en-US", { maximumSignificantDigits: 15 });

export const isFields = (value: unknown): value is Fields =>
  typeof value === "object" && value !== null && !Array.isArray(value);

export const isBlank = (value: unknown) =>
  value === null ||
  value === undefined ||
  value === "" ||
  (typeof value === "object" && Object.keys(value).length === 0);

/** `lanternOil` and `lantern_oil` are "Lantern oil". */
export function labelOf(key: string): string {
  if (/^\p{Lu}/u.test(key)) return key;
  const words = key
    .replace(/(\p{Ll})(\p{Lu})/gu, "$1 $2")
    .replace(/_+/g, " ")
    .trim()
    .toLowerCase();
  return words
    .replace(ABBREVIATION, (word) => word.toUpperCase())
    .replace(/^./u, (first) => first.toUpperCase());
}

/** The first of `keys` under which `fields` has some text. */
export const textKey = (fields: Fields, keys: string[]) =>
  keys.find((key) => typeof fields[key] === "string" && fields[key].trim());

export const NAME_KEYS = ["name", "title", "id"];

export function nameOf(value: unknown): string | undefined {
  const name = isFields(value) ? value[textKey(value, NAME_KEYS) ?? ""] : value;
  return typeof name === "string" && name.trim() ? name : undefined;
}

/** Any value as a short line. What is cut is marked. */
export function textOf(value: unknown): string {
  const text = wholeText(value);
  return text.length > LONGEST ? `${[...text].slice(0, LONGEST).join("")}…` : text;
}

function wholeText(value: unknown): string {
  if (isBlank(value)) return "none";
  if (typeof value === "boolean") return value ? "yes" : "no";
  if (typeof value === "number")
    return Math.abs(value) < 1e4 || Math.abs(value) >= 1e15 ? String(value) : numbers.format(value);
  if (Array.isArray(value)) return value.map((member) => nameOf(member) ?? wholeText(member)).join(", ");
  if (!isFields(value)) return String(value);
  return Object.entries(value)
    .map(([key, inner]) => `${labelOf(key)}: ${wholeText(inner)}`)
    .join(", ");
}
