import { expect, test } from "vitest";
import { aCall } from "../../../testing/calls";
import { EDGES, fitColumns, GAP, type Widths, type Wishes, widenedFor } from "./columns";

const needed = widenedFor([aCall(1, { agent: "documentation-writer", tool: "create_pull_request" })], {});
const widthsIn = (room: number, wishes: Partial<Wishes> = {}) =>
  fitColumns(room, { needed, chosen: {}, hidden: [], kept: [], ...wishes });
const sum = (widths: Widths) => Object.values(widths).reduce((all, width) => all + width + GAP, EDGES - GAP);

test("the columns fill any room exactly, and names are cut only when nothing else can go", () => {
  for (let room = 240; room < 2000; room += 7) {
    const widths = widthsIn(room);
    expect(sum(widths)).toBe(room);
    if (widths.agent) expect(widths.agent).toBe(needed.agent);
    if ((widths.tool ?? 0) < (needed.tool ?? 0))
      expect(Object.keys(widths)).toEqual(["time", "server", "tool", "status"]);
  }
});

test("beside an open call, sizes give way before names and messages", () => {
  expect(Object.keys(widthsIn(1200))).toHaveLength(9);
  expect(Object.keys(widthsIn(760))).toEqual([
    "time",
    "agent",
    "server",
    "tool",
    "arguments",
    "status",
    "duration",
  ]);
});

test("an unknown agent's client is shown only with room to spare", () => {
  const needed = widenedFor([aCall(1, { agent: null, client: "claude-code" })], {});
  expect(widthsIn(1200, { needed }).agent).toBe(needed.client);
  expect(widthsIn(680, { needed }).agent).toBeLessThan(64);
});

test("the sorted column stays, a hidden one goes, and a chosen width holds", () => {
  expect(widthsIn(420, { kept: ["tokens"] })).toHaveProperty("tokens");
  expect(widthsIn(1200, { hidden: ["server"] })).not.toHaveProperty("server");
  expect(widthsIn(1200, { chosen: { tool: 40, status: 30 } })).toMatchObject({ tool: 40, status: 30 });
});

test("shorter names leave the columns as they are, and an absurd one is bounded", () => {
  expect(widenedFor([aCall(2)], needed)).toBe(needed);
  expect(widenedFor([aCall(2, { tool: "x".repeat(500) })], needed).tool).toBe(320);
});
