import { expect, test } from "vitest";
import type { ToolUse, TurnAgent, TurnDetail, TurnStep } from "../../../bindings";
import { layOut } from "./lanes";

const at = (ms: number) => new Date(Date.UTC(2025, 0, 1) + ms).toISOString();

const agent = (agentId: string | null, depth: number, from: number, to: number, tools: number[] = []) =>
  ({
    agentId,
    depth,
    spawnedBy: agentId && `spawn ${agentId}`,
    startedAt: at(from),
    endedAt: at(to),
    tools,
  }) as TurnAgent;
const tool = (toolUseId: string, from: number, executionTime: number | null) =>
  ({ toolUseId, startedAt: at(from), executionTime }) as ToolUse;
const thought = (end: number, durationMs: number | null) =>
  ({ agentId: null, kind: "thinking", at: at(end), durationMs, text: null, chars: 0 }) satisfies TurnStep;

function lanesOf(agents: TurnAgent[], tools: ToolUse[] = [], steps: TurnStep[] = [], source = "transcript") {
  const turn = { source, startedAt: at(0), endedAt: at(100), agents, metadata: { tools } };
  return layOut({ turn, steps } as TurnDetail).lanes;
}

test("an agent waits while its sub-agents run, and works before and after", () => {
  const agents = [agent(null, 0, 0, 100, [0, 1]), agent("a", 1, 10, 60), agent("b", 1, 20, 80)];
  const [main] = lanesOf(agents, [tool("spawn a", 10, 50), tool("spawn b", 20, 60)]);
  expect(main?.waiting).toEqual([{ from: 10, to: 80 }]);
  expect(main?.working).toEqual([
    { from: 0, to: 10 },
    { from: 80, to: 100 },
  ]);
});

test("a call of its own interrupts an agent's wait", () => {
  const agents = [agent(null, 0, 0, 100, [0, 1]), agent("a", 1, 10, 90)];
  const [main] = lanesOf(agents, [tool("spawn a", 10, 80), tool("read", 30, 10)]);
  expect(main?.waiting).toEqual([
    { from: 10, to: 30 },
    { from: 40, to: 90 },
  ]);
});

test("an agent waits for a sub-agent in the background once its own work is over", () => {
  const [main] = lanesOf([agent(null, 0, 0, 30, [0]), agent("a", 1, 10, 100)], [tool("spawn a", 10, 0)]);
  expect(main?.working).toEqual([{ from: 0, to: 30 }]);
  expect(main?.waiting).toEqual([{ from: 30, to: 100 }]);
});

test("a sub-agent that has not reported keeps its caller waiting", () => {
  const [main] = lanesOf([agent(null, 0, 0, 10, [0]), agent("a", 1, 12, 70)], [tool("spawn a", 10, null)]);
  expect(main?.waiting).toEqual([{ from: 10, to: 70 }]);
});

test("each lane hangs from the nearest lane above that is one level up", () => {
  const agents = [0, 1, 2, 1, 2].map((depth, index) => agent(depth ? `a${index}` : null, depth, 0, 100));
  expect(lanesOf(agents).map((lane) => lane.parent)).toEqual([null, 0, 1, 0, 3]);
});

test("thinking ends at its line's time, and has no length unless it was timed", () => {
  const [main] = lanesOf([agent(null, 0, 0, 100)], [], [thought(30, 20), thought(60, null)]);
  expect(main?.steps).toMatchObject([
    { from: 10, to: 30 },
    { from: 60, to: 60 },
  ]);
});

test("a turn from the wire claims no work between its calls", () => {
  const [lane] = lanesOf([agent(null, 0, 0, 100, [0])], [tool("read", 0, 5)], [], "wire");
  expect(lane).toMatchObject({ working: [], waiting: [], calls: [{ from: 0, to: 5 }] });
});
