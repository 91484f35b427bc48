import { expect, test } from "vitest";
import { withEdits } from "./state";

test("a key's variable stays with its origin", () => {
  const saved = { endpoint: "https://a.example/v1", name: "m", keyVariable: "A_KEY" };
  expect(withEdits(saved, { endpoint: "https://a.example/v2" }).keyVariable).toBe("A_KEY");
  expect(withEdits(saved, { endpoint: "https://b.example/v1" }).keyVariable).toBe("");
  expect(withEdits(saved, { endpoint: "https://b.example/v1", keyVariable: "B_KEY" }).keyVariable).toBe(
    "B_KEY",
  );
});
