// What a schema allows at a place in a value.

import type { Cursor } from "./cursor";
import { jsonOf } from "./exact";
import { asList, asSchema, asText, referenced, type Schema } from "./schema";

export interface Suggestion {
  /** A key, or a value as JSON text. */
  text: string;
  detail?: string;
  about?: string;
  /** Higher comes first. */
  rank: number;
  /** For a key, how its value opens and closes. */
  brackets?: string;
}

/** A server's schema may branch without end. */
const MAX_BRANCHES = 200;
const BRACKETS: Record<string, string> = { object: "{}", array: "[]", string: '""' };

/** The schemas, and all that they refer to or combine. Each may describe the value. */
function branchesOf(schemas: unknown[], root: Schema): Schema[] {
  const found = new Set<unknown>(schemas.filter(Boolean));
  for (const branch of found) {
    if (found.size > MAX_BRANCHES) break;
    const schema = asSchema(branch);
    const combined = [schema.allOf, schema.anyOf, schema.oneOf].flatMap(asList);
    for (const more of [referenced(schema, root), ...combined, schema.then, schema.else])
      if (more) found.add(more);
  }
  return [...found].map(asSchema);
}

function inside(schema: Schema, step: string | number): unknown {
  if (typeof step === "string") {
    const properties = asSchema(schema.properties);
    return Object.hasOwn(properties, step) ? properties[step] : schema.additionalProperties;
  }
  const isTuple = Array.isArray(schema.items);
  return (
    asList(isTuple ? schema.items : schema.prefixItems)[step] ??
    (isTuple ? schema.additionalItems : schema.items)
  );
}

const descend = (branches: Schema[], step: string | number, root: Schema) =>
  branchesOf(
    branches.map((branch) => inside(branch, step)),
    root,
  );

const typesOf = (branches: Schema[]) => [
  ...new Set(branches.flatMap(({ type }) => [type].flat().flatMap((it) => asText(it) ?? []))),
];

function keysOf(branches: Schema[], taken: string[], root: Schema): Suggestion[] {
  const names = new Set(branches.flatMap(({ properties }) => Object.keys(asSchema(properties))));
  return [...names]
    .filter((name) => !taken.includes(name))
    .map((name) => {
      const value = descend(branches, name, root);
      const types = typesOf(value);
      const [only, ...others] = types.filter((type) => type !== "null");
      const isRequired = branches.some(({ required }) => asList(required).includes(name));
      return {
        text: name,
        detail: [types.join(" or "), isRequired && "required"].filter(Boolean).join(" · "),
        about: value.map(({ description }) => asText(description)).find(Boolean),
        rank: isRequired ? 1 : 0,
        brackets: only && others.length === 0 ? BRACKETS[only] : undefined,
      };
    });
}

function valuesOf(branches: Schema[]): Suggestion[] {
  const found = new Map<string, Suggestion>();
  function add(value: unknown, detail?: string, about?: string) {
    const text = value === undefined ? "" : jsonOf(value);
    if (text && !found.has(text))
      found.set(text, { text, detail, about, rank: detail === "default" ? 1 : 0 });
  }
  for (const schema of branches) add(schema.default, "default");
  for (const schema of branches) {
    add(schema.const, asText(schema.title), asText(schema.description));
    for (const value of asList(schema.enum)) add(value);
    for (const value of asList(schema.examples)) add(value, "example");
  }
  const open = typesOf(branches.filter((schema) => !("enum" in schema || "const" in schema)));
  const plain: Record<string, unknown[]> = {
    boolean: [true, false],
    null: [null],
    object: [{}],
    array: [[]],
  };
  for (const [type, values] of Object.entries(plain))
    if (open.includes(type)) for (const value of values) add(value);
  return [...found.values()];
}

export function suggestionsAt(root: Schema, { expects, path, siblings }: Cursor): Suggestion[] {
  const branches = path.reduce(
    (outer: Schema[], step) => descend(outer, step, root),
    branchesOf([root], root),
  );
  return expects === "key" ? keysOf(branches, siblings, root) : valuesOf(branches);
}
