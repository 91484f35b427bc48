import type { Item, ItemKind } from "../../bindings";
import { parsedExactly } from "../schema/exact";
import { asList, asSchema, asText, type Schema } from "../schema/schema";
import { parsed } from "../schema/values";
import { expandTemplate, templateVariables } from "./template";

interface Kind {
  title: string;
  noun: string;
  verb: string;
  /** The schema of what the user fills in, if there is anything. */
  schema: (definition: Schema) => Schema | null;
}

function strings(fields: Schema[]): Schema | null {
  if (fields.length === 0) return null;
  return {
    type: "object",
    properties: Object.fromEntries(
      fields.map(({ name, description }) => [name, { type: "string", description }]),
    ),
    required: fields.filter(({ required }) => required).map(({ name }) => name),
  };
}

export const KINDS: Record<ItemKind, Kind> = {
  tool: { title: "Tools", noun: "tool", verb: "Call", schema: ({ inputSchema }) => asSchema(inputSchema) },
  resource: { title: "Resources", noun: "resource", verb: "Read", schema: () => null },
  template: {
    title: "Templates",
    noun: "template",
    verb: "Read",
    schema: ({ uriTemplate }) => strings(templateVariables(asText(uriTemplate) ?? "")),
  },
  prompt: {
    title: "Prompts",
    noun: "prompt",
    verb: "Get",
    schema: (prompt) => strings(asList(prompt.arguments).map(asSchema)),
  },
};

export const schemaOf = (kind: ItemKind, item: Item) =>
  KINDS[kind].schema(asSchema(parsedExactly(item.definition)));

/** What a request for `item` names: a template's URI is filled in from the form. */
export function subjectOf(kind: ItemKind, item: Item, values: string): string {
  return kind === "template" ? expandTemplate(item.id, asSchema(parsed(values))) : item.id;
}
