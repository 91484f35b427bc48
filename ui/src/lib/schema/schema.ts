// Reads a JSON Schema as far as a form needs. Whatever has no plain control is edited as JSON.

import { jsonOf } from "./exact";

export type Schema = { [keyword: string]: unknown };

export interface Choice {
  /** The value, as JSON text. */
  json: string;
  label: string;
}

export interface Property {
  name: string;
  schema: Schema;
  required: boolean;
}

export type Control =
  | { kind: "string" | "number" | "json" }
  | { kind: "choice"; choices: Choice[] }
  | { kind: "object"; properties: Property[] }
  | { kind: "array"; item: Schema };

const MAX_HOPS = 8;

export const asSchema = (value: unknown): Schema =>
  value && typeof value === "object" && !Array.isArray(value) ? (value as Schema) : {};
export const asList = (value: unknown): unknown[] => (Array.isArray(value) ? value : []);
export const asText = (value: unknown) => (typeof value === "string" && value ? value : undefined);

/** What `$ref` points to within `root`. No reference is ever fetched. */
export function referenced({ $ref }: Schema, root: Schema): unknown {
  if (typeof $ref !== "string" || !/^#(\/|$)/.test($ref)) return undefined;
  const steps = $ref
    .split("/")
    .slice(1)
    .map((step) => step.replaceAll("~1", "/").replaceAll("~0", "~"));
  return steps.reduce(
    (at: unknown, step) => (Array.isArray(at) ? at[Number(step)] : asSchema(at)[step]),
    root,
  );
}

/** Follows references, and looks through "this or null". */
export function resolve(schema: Schema, root: Schema, hops = 0): Schema {
  const { $ref: _followed, anyOf, oneOf, allOf, ...rest } = schema;
  const options = asList(anyOf ?? oneOf ?? allOf).map(asSchema);
  const [only, ...others] = options.filter((option) => option.type !== "null");
  const inner = referenced(schema, root) ?? (others.length === 0 ? only : undefined);
  return inner !== undefined && hops < MAX_HOPS
    ? { ...resolve(asSchema(inner), root, hops + 1), ...rest }
    : schema;
}

export function propertiesOf(schema: Schema, root: Schema): Property[] {
  return Object.entries(asSchema(schema.properties)).map(([name, property]) => ({
    name,
    schema: resolve(asSchema(property), root),
    required: asList(schema.required).includes(name),
  }));
}

function choice(value: unknown, title?: unknown): Choice {
  const json = jsonOf(value);
  return { json, label: asText(title) ?? asText(value) ?? json };
}

export function typeOf(schema: Schema): string | undefined {
  const types = [schema.type].flat().filter((type) => type !== "null");
  return types.length === 1 ? asText(types[0]) : undefined;
}

export function controlFor(schema: Schema, root: Schema): Control {
  const options = asList(schema.oneOf ?? schema.anyOf).map(asSchema);
  const choices = options.every((option) => "const" in option)
    ? options.map((option) => choice(option.const, option.title))
    : [];
  choices.push(...asList(schema.enum).map((value, at) => choice(value, asList(schema.enumNames)[at])));
  if ("const" in schema) choices.push(choice(schema.const));
  if (choices.length > 0) return { kind: "choice", choices };

  const type = typeOf(schema);
  const properties = propertiesOf(schema, root);
  if (type === "boolean") return { kind: "choice", choices: [choice(true), choice(false)] };
  if (type === "string") return { kind: "string" };
  if (type === "number" || type === "integer") return { kind: "number" };
  if (type === "object" && properties.length > 0) return { kind: "object", properties };
  if (type === "array" && !schema.prefixItems && !Array.isArray(schema.items)) {
    return { kind: "array", item: resolve(asSchema(schema.items), root) };
  }
  return { kind: "json" };
}

/** What a form starts with. An optional default is left to the server unless `all` is set. */
export function defaultsOf(root: Schema, all = false): string {
  const filled = propertiesOf(resolve(root, root), root)
    .filter(({ schema, required }) => (all || required) && schema.default !== undefined)
    .map(({ name, schema }) => [name, schema.default]);
  return jsonOf(Object.fromEntries(filled), 2);
}
