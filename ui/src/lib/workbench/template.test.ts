import { expect, test } from "vitest";
import { expandTemplate, templateVariables } from "./template";

test("each operator encodes and joins its values in its own way", () => {
  const values = { id: "a/b c", path: "x/y", q: "tea&mug" };
  expect(expandTemplate("shop://{id}/{+path}{?q,page}", values)).toBe("shop://a%2Fb%20c/x/y?q=tea%26mug");
});

test("a query's variables are optional", () => {
  expect(templateVariables("shop://{path*}{?q}")).toEqual([
    { name: "path", required: true },
    { name: "q", required: false },
  ]);
});
