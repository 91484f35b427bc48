// What the store answers in Overview's tests. Its filters are only labels, to see which one a mark opens.

import type {
  Advice,
  BeforeAfter,
  Moment,
  Notice,
  Overview,
  Period,
  Series,
  ToolTokens,
} from "../../bindings";
import type { Mocks } from "../../testing/ipc";

const AT = "2026-12-24T09:30:00Z";
const MAIN = { name: "main", client: null };

function period(query: string, calls: number, errors: number, ms: number): Period {
  const times = { minMs: ms, avgMs: ms, p50Ms: ms, p90Ms: ms, p99Ms: 2 * ms, maxMs: 2 * ms };
  return {
    calls,
    errors,
    query,
    resultTokens: 10_000,
    rate: { calls, errors, query: `${query} rated` },
    latency: { calls, ...times, query: `${query} timed` },
    transcriptLatency: null,
  };
}

const SERIES: Series[] = [
  { name: { kind: "server", of: "git" }, calls: 20, query: "server:git" },
  { name: { kind: "other", of: 2 }, calls: 5, query: "-server:git" },
];

export const OVERVIEW: Overview = {
  ...period("", 25, 4, 50),
  previous: null,
  servers: [
    { server: "git", ...period("server:git", 20, 1, 10) },
    { server: "db", ...period("server:db", 3, 3, 40) },
    { server: "web", ...period("server:web", 2, 0, 900) },
  ],
  agents: [{ agent: MAIN, ...period("agent:main", 25, 4, 50) }],
  transports: [{ transport: "stdio", ...period("transport:stdio", 25, 4, 50) }],
  heat: {
    columns: SERIES,
    rows: [
      {
        agent: MAIN,
        calls: 25,
        query: "row",
        cells: [20, 5].map((calls) => ({ calls, errors: 0, query: calls === 5 ? "cell" : "" })),
      },
    ],
  },
};

const piece = (kind: Advice["kind"], at: number): Advice => ({
  id: String(at),
  kind,
  server: "git",
  tool: "find",
  message: `Advice ${at}`,
  calls: 9,
  failed: kind === "lesson" ? 8 : 9,
  sessions: 3,
  tokens: 1200,
  query: `advice:${at}`,
  when: null,
  rule: null,
  answeredBy: null,
});

export const ADVICE = (["lesson", "timeouts", "repeats", "large-results"] as const).map(piece);

const tool = (at: number): ToolTokens => ({
  server: "git",
  tool: `tool${at}`,
  calls: 2,
  medianTokens: 300,
  maxTokens: 700,
  largestCall: 7,
  resultTokens: 1000,
  rereadTokens: 4000,
  basis: { resultTokens: "estimated", rereads: at === 0 ? "measured" : "estimated" },
  query: `tool:${at}`,
});

export const NOTICE: Notice = {
  id: null,
  kind: "crashed",
  server: "db",
  message: "Exited with code 3",
  at: AT,
  until: null,
  connectionId: 1,
  query: null,
};

export const MOMENT: Moment = {
  id: "version:3",
  kind: "version",
  server: "git",
  tools: [],
  at: AT,
  label: "`git` went from 1.0 to 1.1",
  query: "server:git",
};

const UNKNOWN = {
  before: null,
  after: null,
  change: null,
  verdict: "not_enough_calls",
  summary: "",
} as const;

export const COMPARISON: BeforeAfter = {
  moment: MOMENT,
  at: AT,
  before: { calls: 40, sessions: 5, query: "until:then" },
  after: { calls: 60, sessions: 6, query: "since:then" },
  failures: {
    before: 30,
    after: 5,
    change: { estimate: -25, low: -35, high: -15 },
    verdict: "better",
    summary: "Failures fell by 25 points, likely between 15 and 35 points.",
  },
  tokens: UNKNOWN,
  latency: UNKNOWN,
};

export const STORE: Mocks = {
  overview: () => OVERVIEW,
  advice: () => ADVICE,
  listNotices: () => [],
  parseFilter: () => [],
  timeline: () => ({
    bucketSeconds: 60,
    servers: SERIES,
    agents: [{ name: { kind: "agent", of: MAIN }, calls: 25, query: "agent:main" }],
    buckets: [
      {
        start: AT,
        end: "2026-12-24T09:31:00Z",
        calls: 25,
        errors: 4,
        servers: [20, 5],
        agents: [25],
        query: "since:a until:b",
      },
    ],
  }),
  failureCauses: () => ({
    causes: [
      {
        server: "db",
        cause: "no table …",
        calls: 3,
        sessions: 2,
        tools: ["find"],
        lastAt: AT,
        lastCall: 1,
        query: "cause",
      },
    ],
    more: 0,
  }),
  changedResults: () => [],
  tokenRanking: () => ({
    ...tool(0),
    resultTokens: 10_000,
    rereadTokens: 40_000,
    servers: [],
    tools: Array.from({ length: 10 }, (_, at) => tool(at)),
  }),
};
