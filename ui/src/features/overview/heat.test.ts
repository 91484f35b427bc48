import { expect, test } from "vitest";
import { heatGrid, SHADES, shadeOf } from "./heat";

const cell = (name: string | null, client: string | null, server: string, calls: number) => ({
  agent: { name, client },
  server,
  calls,
  errors: 0,
  query: "",
});

test("the busiest come first, and each client's unknown agent has a row at the end", () => {
  const { servers, rows } = heatGrid([
    cell(null, "cursor", "git", 90),
    cell(null, "zed", "db", 1),
    cell("main", null, "db", 2),
    cell("reviewer", null, "db", 5),
    cell("reviewer", null, "git", 3),
  ]);
  expect(servers).toEqual(["git", "db"]);
  expect(
    rows.map(({ agent, total, cells }) => [
      agent.name ?? agent.client,
      total,
      ...cells.map((cell) => cell?.calls),
    ]),
  ).toEqual([
    ["reviewer", 8, 3, 5],
    ["main", 2, undefined, 2],
    ["cursor", 90, 90, undefined],
    ["zed", 1, undefined, 1],
  ]);
});

test("one call has the lightest shade and the most have the darkest", () => {
  expect([1, 2500, 10_000].map((calls) => shadeOf(calls, 10_000))).toEqual([1, 3, SHADES]);
});
