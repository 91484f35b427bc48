// From a narrator's free-form state to a character sheet. Usual names get their usual places, and the rest is listed.

import { type Fields, isBlank, isFields, labelOf, NAME_KEYS, nameOf, textKey, textOf } from "./values";

/** `field` is its selector, by which a change finds it. */
export interface Entry {
  field: string;
  label: string;
  value: unknown;
  max?: number;
}

export interface Part {
  field: string;
  name?: string;
  role?: string;
  /** Meters, numbers and words, in the narrator's order. */
  entries: Entry[];
  /** Ability scores. */
  scores: Entry[];
}

export interface Item {
  name: string;
  count?: number;
  note?: string;
}

export interface SheetView {
  hero?: Part;
  /** Foes, companions and anybody else. */
  others: Part[];
  /** Undefined if the state has none, and empty if it is empty. */
  inventory?: Item[];
  world: Entry[];
}

const HEROES = ["player", "hero", "character", "protagonist"];
const CASTS = [
  "characters",
  "party",
  "players",
  "companions",
  "foe",
  "enemy",
  "boss",
  "enemies",
  "monsters",
  "npcs",
];
const BAGS = ["inventory", "items"];
const ROLES = ["role", "class", "job", "profession", "race"];
const SCORES = ["stats", "attributes", "abilities", "skills"];
const COUNTS = ["quantity", "qty", "count", "amount"];
/** Keys that only group others, and add nothing to a label. */
const GROUPS = ["world", "story", "state", ...SCORES];
const DEPTH = 2;

interface Member {
  field: string;
  name?: string;
  fields: Fields;
}

function membersOf(value: unknown, field: string): Member[] {
  const member = (value: unknown, field: string, key?: string): Member[] => {
    if (isFields(value)) return [{ field, name: nameOf(value) ?? key, fields: value }];
    return nameOf(value) ? [{ field, name: nameOf(value), fields: {} }] : [];
  };
  if (Array.isArray(value)) return value.flatMap((inner, index) => member(inner, `${field}[${index}]`));
  if (isFields(value) && !isBlank(value) && !HEROES.includes(field) && Object.values(value).every(isFields)) {
    return Object.entries(value).flatMap(([key, inner]) => member(inner, `${field}.${key}`, labelOf(key)));
  }
  return isBlank(value) ? [] : member(value, field);
}

function castOf(state: Fields) {
  const keys = [...HEROES, ...CASTS].filter((key) => membersOf(state[key], key).length > 0);
  const members = keys.flatMap((key) => membersOf(state[key], key));
  const leads = keys[0] !== undefined && [...HEROES, "characters", "party", "players"].includes(keys[0]);
  return { keys, hero: leads ? members[0] : undefined, others: members.slice(leads ? 1 : 0) };
}

export const heroOf = (state: Fields) => castOf(state).hero;

/** `maxHp`, `max_hp` or `hpMax`, beside `hp`. */
function maxKeyOf(fields: Fields, key: string): string | undefined {
  const plain = (key: string) => key.replaceAll("_", "").toLowerCase();
  const name = plain(key).replace(/^current(?=.)/, "");
  return Object.keys(fields).find(
    (other) => [`max${name}`, `${name}max`].includes(plain(other)) && typeof fields[other] === "number",
  );
}

function entriesOf(fields: Fields, parent: string, skipped: unknown[], prefix = "", depth = 0): Entry[] {
  const keys = Object.keys(fields).filter((key) => !skipped.includes(key) && !key.startsWith("_"));
  const maxKeys = new Map(
    keys.map((key) => [key, typeof fields[key] === "number" ? maxKeyOf(fields, key) : undefined]),
  );
  const paired = new Set(maxKeys.values());
  return keys.flatMap((key): Entry[] => {
    const [value, field, label] = [fields[key], parent ? `${parent}.${key}` : key, prefix + labelOf(key)];
    const maxKey = maxKeys.get(key);
    if (isBlank(value) || paired.has(key)) return [];
    if (!isFields(value)) return [{ field, label, value, max: maxKey ? Number(fields[maxKey]) : undefined }];
    const level = ["current", "value"].find((key) => typeof value[key] === "number");
    if (level && typeof value.max === "number")
      return [{ field: `${field}.${level}`, label, value: value[level], max: value.max }];
    if (depth === DEPTH) return [{ field, label, value }];
    return entriesOf(value, field, [], GROUPS.includes(key) ? prefix : `${label} › `, depth + 1);
  });
}

function partOf({ field, name, fields }: Member, bag?: string): Part {
  const roleKey = textKey(fields, ROLES);
  const levelKey = typeof fields.level === "number" ? "level" : undefined;
  const role = [roleKey && textOf(fields[roleKey]), levelKey && `${roleKey ? "l" : "L"}evel ${fields.level}`];
  const all = entriesOf(fields, field, [textKey(fields, NAME_KEYS), roleKey, levelKey, bag]);
  const isScore = (entry: Entry) =>
    typeof entry.value === "number" &&
    entry.max === undefined &&
    SCORES.some((group) => entry.field.startsWith(`${field}.${group}.`));
  const [entries, scores] = [all.filter((entry) => !isScore(entry)), all.filter(isScore)];
  return { field, name, role: role.filter(Boolean).join(", ") || undefined, entries, scores };
}

function itemOf(value: unknown, key?: string): Item {
  const name = nameOf(isFields(value) || !key ? value : undefined) ?? (key && labelOf(key));
  if (!name) return { name: textOf(value) };
  if (typeof value === "number") return { name, count: value };
  if (!isFields(value)) return { name, note: key && value !== true ? textOf(value) : undefined };
  const countKey = COUNTS.find((key) => typeof value[key] === "number");
  const noteKey = textKey(value, ["note", "status", "description"]);
  const rest = Object.entries(value).filter(([key]) => key !== countKey && !NAME_KEYS.includes(key));
  const note = noteKey
    ? textOf(value[noteKey])
    : rest.length > 0
      ? textOf(Object.fromEntries(rest))
      : undefined;
  return { name, count: countKey ? Number(value[countKey]) : undefined, note };
}

function itemsOf(bag: unknown): Item[] {
  if (Array.isArray(bag)) return bag.filter((item) => !isBlank(item)).map((item) => itemOf(item));
  if (!isFields(bag)) return isBlank(bag) ? [] : [itemOf(bag)];
  const held = Object.entries(bag).filter(([, value]) => value && !isBlank(value));
  return held.flatMap(([key, value]) => (Array.isArray(value) ? itemsOf(value) : [itemOf(value, key)]));
}

export function describe(state: Fields): SheetView {
  const { keys, hero, others } = castOf(state);
  const [shared, own] = [state, hero?.fields ?? {}].map((fields) => BAGS.find((key) => key in fields));
  const bags = [...(shared ? [state[shared]] : []), ...(own ? [hero?.fields[own]] : [])];
  return {
    hero: hero && partOf(hero, own),
    others: others.map((member) => partOf(member)),
    inventory: bags.length > 0 ? bags.flatMap(itemsOf) : undefined,
    world: entriesOf(state, "", [...keys, shared, "title"]),
  };
}
