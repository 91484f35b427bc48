import { expect, test } from "vitest";
import { unrolled } from "./unrolled";

const NAME = { type: "string" };
const node = (items: object) => ({ required: ["name"], properties: { name: NAME, children: { items } } });

test("a recursive schema is written out as deep as the value goes", () => {
  const tree = { $id: "urn:tree", ...node({ $ref: "#" }) };
  expect(unrolled(tree, { name: "a", children: [{ name: 1, children: [] }] })).toEqual({
    $id: "urn:tree",
    ...node({ $ref: "#/$defs/scry-1" }),
    $defs: { "scry-1": node({}) },
  });
});

test("only the branches that the value takes are written out", () => {
  const term = { $ref: "#/$defs/term" };
  const terms = { anyOf: ["and", "or", "not"].map((name) => ({ properties: { [name]: term } })) };
  const value = Array.from({ length: 8 }).reduce((inner) => ({ not: inner }), {});
  expect(Object.keys(unrolled({ ...term, $defs: { term: terms } }, value).$defs as object)).toHaveLength(10);
});

test("a reference that the value does not reach is cut off", () => {
  expect(unrolled(node({ $ref: "#" }), { name: 1 })).toEqual({
    required: ["name"],
    properties: { name: NAME, children: {} },
  });
});

test("a circle that never reaches a member is left to the validator to refuse", () => {
  const schema = { allOf: [{ $ref: "#" }, { $ref: "#" }] };
  expect(unrolled(schema, { name: "a" })).toBe(schema);
});

test.each([{}, false])("a reference to %j in a part that is cut off still leads there", (target) => {
  const properties = {
    from: { properties: { data: target } },
    to: { $ref: "#/properties/from/properties/data" },
  };
  expect(unrolled({ properties }, { to: 1 })).toEqual({
    properties: { from: {}, to: { $ref: "#/$defs/scry-1" } },
    $defs: { "scry-1": target },
  });
});

test("references for members' names and for dependent schemas are followed too", () => {
  const name = { $ref: "#/properties/name" };
  const schema = { properties: { name: NAME }, propertyNames: name, dependencies: { a: name, b: ["a"] } };
  expect(unrolled(schema, { a: 1 })).toEqual({
    properties: { name: {} },
    propertyNames: { $ref: "#/$defs/scry-1" },
    dependencies: { a: { $ref: "#/$defs/scry-2" }, b: ["a"] },
    $defs: { "scry-1": NAME, "scry-2": NAME },
  });
});
