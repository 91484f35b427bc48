// Calls and turns for component tests, and just enough of the filter language to make chips.

import type { CallReport, ListedCall, ListedTurn, Term } from "../bindings";
import type { Mocks } from "./ipc";

export function aCall(id: number, rest: Partial<ListedCall> = {}): ListedCall {
  return {
    id,
    connectionId: 1,
    project: "/code/shop",
    sessionId: null,
    client: "test-client",
    server: "shop",
    method: "tools/call",
    tool: "search",
    status: "ok",
    errorType: null,
    startedAt: new Date().toISOString(),
    durationMs: 12,
    requestBytes: 80,
    resultBytes: 120,
    resultTokens: 30,
    resultType: "text",
    agent: "main",
    agentId: null,
    toolUseId: null,
    source: "wire",
    transport: "stdio",
    direction: "client_to_server",
    target: null,
    preview: `page: ${id}`,
    errorMessage: null,
    progress: null,
    rounds: 1,
    cut: false,
    turnId: null,
    evidence: "meta",
    httpStatus: null,
    resultChanges: null,
    edit: null,
    pinned: false,
    failure: null,
    ...rest,
  } as ListedCall;
}

export const textResult = (text: string, rest = {}) =>
  JSON.stringify({ content: [{ type: "text", text }], ...rest });

export function aReport(call: ListedCall, rest: Partial<CallReport> = {}): CallReport {
  return {
    call,
    arguments: `{"page":${call.id}}`,
    argumentTypes: '{"page":"number"}',
    result: textResult(`result ${call.id}`),
    error: null,
    frames: [],
    connection: null,
    stderr: [],
    stderrCut: false,
    received: null,
    delivered: null,
    sameArguments: [],
    lineage: [],
    turn: null,
    failure: call.failure,
    crash: null,
    ...rest,
  } as CallReport;
}

export function aTurn(id: number, rest: Partial<ListedTurn> = {}): ListedTurn {
  return {
    id,
    source: "wire",
    sessionId: `job-${id}`,
    client: "test-client",
    project: "/code/shop",
    title: `Turn ${id}`,
    prompt: null,
    origin: null,
    startedAt: "2026-03-10T08:00:00Z",
    endedAt: "2026-03-10T08:00:09Z",
    agentCount: 1,
    mcpCalls: 2,
    mcpErrors: 0,
    query: `turn:${id}`,
    agent: null,
    model: null,
    shortfall: null,
    caller: "planner",
    tokens: null,
    running: false,
    liveUntil: null,
    ...rest,
  } as ListedTurn;
}

const KEYS = ["server", "status", "tool"];

function termsOf(filter: string): Term[] {
  return [...filter.matchAll(/(-?)(?:(\w+):)?("[^"]*"|\S*)/g)]
    .filter(([text]) => text !== "")
    .map(({ 0: text, 1: minus, 2: key = null, 3: value = "", index: start }) => ({
      span: { start, end: start + text.length },
      text,
      negated: minus === "-",
      key,
      operator: key ? ":" : "",
      value: value.replaceAll('"', ""),
      quoted: value.startsWith('"'),
    }));
}

/** It knows the keys `server`, `status` and `tool`, and one server. */
export const FILTER_MOCKS = {
  parseFilter(filter) {
    const terms = termsOf(filter);
    const bad = terms.find(({ key, value }) => key && (!KEYS.includes(key) || value === ""));
    if (bad) throw { code: "bad_filter", message: `\`${bad.text}\` is no term`, span: bad.span };
    return terms;
  },
  completeFilter(filter) {
    const typed = filter.split(" ").at(-1) ?? "";
    const known = typed.includes(":") ? ["server:shop"] : KEYS.map((key) => `${key}:`);
    return {
      span: { start: filter.length - typed.length, end: filter.length },
      items: known
        .filter((text) => text.startsWith(typed))
        .map((text) => ({ text, detail: "", finished: !text.endsWith(":") })),
    };
  },
} satisfies Mocks;
