import { expect, test } from "vitest";
import type { ConfigChange, FilePlan, ServerRow } from "../../bindings";
import { visible } from "../../lib/format/visible";
import { choicesFor, describe, likelyAction, requestFor } from "./choices";

function plan(...rows: Partial<ServerRow>[]): FilePlan[] {
  const row: ServerRow = {
    name: "s",
    id: "s",
    project: null,
    remote: false,
    disabled: false,
    builtIn: false,
    snippet: null,
    launch: "",
    state: "unwrapped",
    note: null,
    offer: null,
    picked: false,
    risky: false,
    needsShared: false,
  };
  return [
    { request: { file: "f" }, preview: { servers: rows.map((own) => ({ ...row, ...own })) } } as FilePlan,
  ];
}

test("a file listed for reference asks for no server until one is ticked", () => {
  const config = { file: "f", scope: null, project: null, client: null, chosen: false };
  expect(requestFor("wrap", { ...config, chosen: true }, {})).toMatchObject({ servers: null, remote: false });
  expect(requestFor("wrap", config, {}).servers).toEqual([]);
  expect(requestFor("wrap", config, { wrap: ["a"], unwrap: ["b"] }).servers).toEqual(["a"]);
});

test("reviewing changes ticks a remote server only if it was wrapped before", () => {
  const plans = plan({ id: "a" }, { id: "b", state: "remote" }, { id: "c", state: "remote" }, { id: "d" });
  const changes = [
    { file: "f", id: "a", kind: "new" },
    { file: "f", id: "b", kind: "new" },
    { file: "f", id: "c", kind: "overwritten" },
  ] as ConfigChange[];
  expect(Object.values(choicesFor(changes, plans))).toEqual([{ wrap: ["a", "c"] }]);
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
