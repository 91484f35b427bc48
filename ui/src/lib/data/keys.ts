// Every query's key comes from `keys`, whose member says when the query is read again.

interface Policy {
  /** The change after which it is read again. */
  after?: "store" | "library" | "configs";
  /** The least time between two readings, given how long the last one took. */
  restMs?: (tookMs: number) => number;
  /** It can hold text of calls, and so leaves the screen at once when the redaction rules change. */
  holdsCalls?: true;
}

/**
 * Each refreshes apart from the others, so that a slow chart never delays a new row, and rests in proportion to
 * its cost, so that a flood leaves time for input.
 */
const BY_NAME = {
  /** After each change of the store, at once. */
  rows: { after: "store", restMs: (tookMs) => Math.max(30, tookMs / 2), holdsCalls: true },
  /** After a change of the store, up to ten times a second. */
  counts: { after: "store", restMs: (tookMs) => Math.max(100, 2 * tookMs), holdsCalls: true },
  /** After a change of the store, about twice a second. */
  summaries: { after: "store", restMs: (tookMs) => Math.max(400, 4 * tookMs), holdsCalls: true },
  /** After a change of the store, at most twice a minute. */
  reports: { after: "store", restMs: (tookMs) => Math.max(30_000, 10 * tookMs), holdsCalls: true },
  /** As `summaries`, for what holds no text of calls. A form that shows it stays when the rules change. */
  settings: { after: "store", restMs: (tookMs) => Math.max(400, 4 * tookMs) },
  /** Only when the redaction rules change: for what is read from the store and holds still. */
  stored: { holdsCalls: true },
  /** After a change of the library. */
  library: { after: "library", restMs: (tookMs) => tookMs },
  /** After a change of a client's config. */
  configs: { after: "configs", restMs: (tookMs) => tookMs },
  /** Only when its own code asks for that. */
  manual: {},
} satisfies Record<string, Policy>;

export type PolicyName = keyof typeof BY_NAME;
export const POLICIES: Record<PolicyName, Policy> = BY_NAME;

declare const fromKeys: unique symbol;
export type Key = readonly [PolicyName, string, ...unknown[]] & { [fromKeys]: true };

declare module "@tanstack/react-query" {
  interface Register {
    queryKey: Key;
  }
}

/** `keys.summaries("overview", scope)`. With fewer inputs, it matches all such queries. */
export const keys = Object.fromEntries(
  Object.keys(POLICIES).map((policy) => [policy, (...rest: unknown[]) => [policy, ...rest]]),
) as unknown as { [Name in keyof typeof BY_NAME]: (name: string, ...inputs: unknown[]) => Key };
