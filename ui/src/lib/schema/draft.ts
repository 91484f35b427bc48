import { indent, items, members } from "../json-text";
import { controlFor, defaultsOf, propertiesOf, resolve, type Schema } from "./schema";
import { isObjectText } from "./values";

/** What was typed into a form, with the schema that the form had then. */
export interface Draft {
  text: string;
  schema: Schema;
}

const MAX_DEPTH = 8;

/** What a form for `schema` shows and sends. An argument that the schema has since dropped or renamed is left out. */
export function shownValue(draft: Draft | undefined, schema: Schema | null): string {
  if (!draft || !schema) return defaultsOf(schema ?? {});
  if (!isObjectText(draft.text)) return draft.text;
  const [oldRoot, newRoot] = [draft.schema, schema];
  let isChanged = false;

  function carry(json: string, before: Schema, after: Schema, depth: number): string {
    const [was, is] = [controlFor(before, oldRoot), controlFor(after, newRoot)];
    if (depth === MAX_DEPTH) return json;
    if (json.startsWith("[") && was.kind === "array" && is.kind === "array") {
      return `[${items(json).map((item) => carry(item, was.item, is.item, depth + 1))}]`;
    }
    if (!json.startsWith("{")) return json;
    const [old, current] = [propertiesOf(before, oldRoot), propertiesOf(after, newRoot)];
    const kept = [...members(json)].flatMap(([name, value]) => {
      const [from, to] = [old, current].map((all) => all.find((property) => property.name === name));
      if (from && !to) {
        isChanged = true;
        return [];
      }
      return `${JSON.stringify(name)}:${from && to ? carry(value, from.schema, to.schema, depth + 1) : value}`;
    });
    return `{${kept}}`;
  }

  const carried = carry(draft.text.trim(), resolve(oldRoot, oldRoot), resolve(newRoot, newRoot), 0);
  return isChanged ? indent(carried) : draft.text;
}
