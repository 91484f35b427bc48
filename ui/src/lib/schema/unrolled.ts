// The validator takes no recursive schema, since its work would have no bound. A value has a bottom, though, so
// the schema is written out as deep as that value goes.

import { isRecord } from "../params";
import { asSchema, referenced, type Schema } from "./schema";

const MAX_COPIES = 200;

/** The keywords whose schemas apply to the value itself, and those that apply to its members or items. */
const IN_PLACE = ["allOf", "anyOf", "oneOf", "not", "if", "then", "else"];
const BELOW = ["items", "prefixItems", "additionalItems", "contains", "additionalProperties"];
/** These hold, by a member's name, schemas for the value itself. */
const DEPENDENT = ["dependentSchemas", "dependencies"];

const mapValues = (named: Schema, change: (value: unknown, name: string) => unknown) =>
  Object.fromEntries(Object.entries(named).map(([name, value]) => [name, change(value, name)]));

/** A schema that gives `value` the same faults as `root`, and in which no reference leads back. Failing that, `root`. */
export function unrolled(root: Schema, value: unknown): Schema {
  const copies: Schema = {};
  let count = 0;

  function follow(schema: Schema, values: unknown[]) {
    const target = referenced(schema, root);
    // Even `{}` and `false` are copied, since the place where they stand may be cut off.
    if (target === undefined || ++count > MAX_COPIES) return schema.$ref;
    const name = `scry-${count}`;
    const {
      $id: _id,
      $schema: _dialect,
      $defs: _defs,
      definitions: _definitions,
      ...keywords
    } = asSchema(target);
    copies[name] = isRecord(target) ? copy(keywords, values) : target;
    return `#/$defs/${name}`;
  }

  /** `values` has all that the schema may be applied to. */
  function copy(schema: unknown, values: unknown[]): unknown {
    if (Array.isArray(schema)) return schema.map((one) => copy(one, values));
    if (!isRecord(schema)) return schema;
    if (values.length === 0) return {};
    const objects = values.filter(isRecord);
    const parts = () => values.flatMap((one) => (one && typeof one === "object" ? Object.values(one) : []));
    const membersNamed = (name: string) =>
      objects.flatMap((one) => (Object.hasOwn(one, name) ? [one[name]] : []));
    return mapValues(schema, (held, keyword) => {
      if (keyword === "$ref") return follow(schema, values);
      if (IN_PLACE.includes(keyword)) return copy(held, values);
      if (BELOW.includes(keyword)) return copy(held, parts());
      if (!isRecord(held)) return held;
      if (keyword === "propertyNames") return copy(held, objects.flatMap(Object.keys));
      if (DEPENDENT.includes(keyword)) return mapValues(held, (one) => copy(one, values));
      if (keyword === "properties") return mapValues(held, (one, name) => copy(one, membersNamed(name)));
      if (keyword === "patternProperties") return mapValues(held, (one) => copy(one, parts()));
      return held;
    });
  }

  const whole = copy(root, [value]) as Schema;
  if (count > MAX_COPIES) return root;
  return count === 0 ? whole : { ...whole, $defs: { ...(isRecord(root.$defs) && root.$defs), ...copies } };
}
