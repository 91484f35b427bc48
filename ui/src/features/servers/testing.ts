// Servers for the component tests.

import type { BenchView, Item, Overview, Run, ServerEntry, ServerSummary } from "../../bindings";
import { useServerStatuses } from "../../lib/workbench/control";
import { idOf } from "../../lib/workbench/state";
import { type Mocks, never } from "../../testing/ipc";

export const SHOP = { name: "shop", project: null };

export const entryOf = (name: string): ServerEntry => ({
  key: { name, project: null },
  config: { file: "/home/ann/.claude.json", scope: "user", wrapped: true, disabled: false },
  command: `node ${name}.js`,
  obstacle: null,
  variables: [],
  headers: null,
});

export const runOf = (server: string, more: Partial<Run> = {}) =>
  ({ id: 1, server, project: null, state: "stopped", diagnosis: null, own: false, ...more }) as Run;

/** By server: its calls, errors and tokens. */
export function overviewOf(figures: Record<string, [number, number, number]>) {
  const servers = Object.entries(figures).map(
    ([server, [calls, errors, resultTokens]]) =>
      ({ server, calls, errors, resultTokens, query: `server:${server}` }) as ServerSummary,
  );
  return { servers } as Overview;
}

export const toolOf = (id: string, properties = "{}"): Item => ({
  id,
  title: null,
  description: null,
  readOnly: true,
  needsTask: false,
  definition: `{"inputSchema": {"type": "object", "properties": ${properties}}}`,
});

/** Has `shop` run on the workbench. */
export function runShop(more: Partial<BenchView> = {}) {
  const greeting = {
    protocolVersion: "2026-07-28",
    modern: true,
    server: null,
    instructions: null,
    capabilities: "{}",
  };
  const view: BenchView = {
    key: SHOP,
    phase: { is: "running", greeting: { ...greeting, offers: ["tool"] } },
    command: "node shop.js",
    progress: null,
    questions: [],
    signIn: null,
    watching: false,
    last: null,
    lists: 1,
    logged: 0,
    edits: 0,
    ...more,
  };
  useServerStatuses.setState({ [idOf(SHOP)]: view });
}

/** One configured server, `shop`, of which nothing is recorded. */
export const QUIET: Mocks = {
  appInfo: never,
  serverListing: () => ({ servers: [entryOf("shop")], problems: [] }),
  latestRuns: () => [],
  liveServers: () => [],
  overview: () => overviewOf({}),
  serverChecks: () => ({
    probed: null,
    recorded: { server: null, protocolVersions: [], checkedAt: null, findings: [] },
  }),
  serverCost: never,
  listDrifts: () => [],
  listHandshakes: () => [],
  benchLog: () => [],
  validateInput: () => [],
};
