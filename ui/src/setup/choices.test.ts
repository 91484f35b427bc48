import { expect, test } from "vitest";
import type { FilePlan, ServerRow } from "../bindings";
import { describe, likelyAction, requestFor, visible } from "./choices";

function plan(...rows: Partial<ServerRow>[]): FilePlan[] {
  const row: ServerRow = {
    name: "s",
    launch: "",
    state: "unwrapped",
    note: null,
    offer: null,
    picked: false,
  };
  return [{ preview: { servers: rows.map((own) => ({ ...row, ...own })) } } as FilePlan];
}

test("a file listed for reference asks for no server until one is ticked", () => {
  expect(requestFor("wrap", "f", {}, true).servers).toBeNull();
  expect(requestFor("wrap", "f", {}, false).servers).toEqual([]);
  expect(requestFor("wrap", "f", { wrap: ["a"], unwrap: ["b"] }, false).servers).toEqual(["a"]);
});

test("unwrapping is offered first only when nothing needs wrapping or review", () => {
  const unwrap = plan({ offer: "unwrap", picked: true });
  expect(likelyAction({ wrap: plan({ state: "wrapped" }), unwrap })).toBe("unwrap");
  expect(likelyAction({ wrap: plan({ offer: "wrap", picked: true }), unwrap })).toBe("wrap");
  expect(likelyAction({ wrap: plan({ state: "stale", offer: "refresh" }), unwrap })).toBe("wrap");
  expect(likelyAction({ wrap: plan({ state: "remote" }), unwrap: plan() })).toBe("wrap");
});

test("the button names the step when all ticked servers share it", () => {
  const [wrap, refresh] = [
    { offer: "wrap", picked: true } as const,
    { offer: "refresh", picked: true } as const,
  ];
  expect(describe("wrap", plan(refresh, { offer: "wrap" })).todo).toBe("Refresh 1 private copy");
  expect(describe("wrap", plan(wrap, refresh))).toEqual({
    todo: "Wrap 2 servers",
    done: "Wrapped 2 servers",
  });
  expect(describe("wrap", plan(refresh, { offer: "remove", picked: true })).todo).toBe("Update 2 servers");
  expect(describe("unwrap", plan()).todo).toBe("Unwrap");
});

test("characters that reorder or hide text are spelled out", () => {
  expect(visible("a\u202eb\u001b\té")).toBe("a\\u202eb\\u001b\té");
});
