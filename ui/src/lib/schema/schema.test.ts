import { expect, test } from "vitest";
import { controlFor, defaultsOf, propertiesOf, resolve } from "./schema";
import { encode, withMember } from "./values";

test("references and nullable types lead to the plain control", () => {
  const root = {
    $defs: { Size: { enum: ["S", "L"] } },
    properties: {
      size: { $ref: "#/$defs/Size" },
      note: { anyOf: [{ type: "string" }, { type: "null" }] },
      count: { type: ["integer", "null"] },
      either: { anyOf: [{ type: "string" }, { type: "number" }] },
      remote: { $ref: "file:///other.json" },
    },
  };
  const kinds = propertiesOf(root, root).map(({ schema }) => controlFor(schema, root).kind);
  expect(kinds).toEqual(["choice", "string", "number", "json", "json"]);
});

test("a schema that only refers to itself is edited as JSON", () => {
  const root = { $ref: "#" };
  expect(controlFor(resolve(root, root), root)).toEqual({ kind: "json" });
});

test("only a required default is filled in", () => {
  const root = { properties: { a: { default: 1 }, b: { default: 2 } }, required: ["b"] };
  expect(JSON.parse(defaultsOf(root))).toEqual({ b: 2 });
});

test("editing one field keeps the digits of another, and an emptied field is left out", () => {
  const edited = withMember('{"id":9007199254740993,"q":"tea"}', "q", encode("", true));
  expect(edited).toBe('{\n  "id": 9007199254740993\n}');
});
