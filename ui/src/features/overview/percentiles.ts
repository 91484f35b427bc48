import type { Latency } from "../../bindings";
import { showCalls } from "../../lib/navigation/links";

export const PERCENTILES = [
  { name: "p50", field: "p50Ms" },
  { name: "p90", field: "p90Ms" },
  { name: "p99", field: "p99Ms" },
] as const;

/** Opens the calls at or above a percentile, slowest first. */
export function showSlowerThan(latency: Latency, field: (typeof PERCENTILES)[number]["field"]) {
  showCalls(`duration>=${latency[field] ?? 0}ms ${latency.query}`, { sort: "duration" });
}
