import type { Latency } from "../../bindings";
import { announceFailure } from "../../lib/announce";
import { editFilter } from "../../lib/filter";
import { showCalls } from "../../lib/navigation/links";
import { paramsOf, setParams } from "../../lib/navigation/location";

/** Overview's filter, narrowed by the terms that the store gave for one of its marks. */
const narrowed = (terms: string) => `${paramsOf("overview").filter} ${terms}`.trim();

/** Opens the calls that a mark counts. */
export const showMarked: typeof showCalls = (terms, ...rest) => showCalls(narrowed(terms), ...rest);

/** Narrows Overview itself to a stretch of time. */
export function zoomTo(query: string) {
  editFilter(paramsOf("overview").filter, { do: "add", query }).then(
    (filter) => setParams("overview", { filter }, { push: true }),
    announceFailure("zoom in"),
  );
}

export const PERCENTILES = [
  { name: "p50", field: "p50Ms" },
  { name: "p90", field: "p90Ms" },
  { name: "p99", field: "p99Ms" },
] as const;

export type Percentile = (typeof PERCENTILES)[number];

/** Opens the calls at or above a percentile, slowest first. */
export function showSlowerThan(latency: Latency, field: Percentile["field"]) {
  showMarked(`duration>=${latency[field] ?? 0}ms ${latency.query}`, { sort: "duration" });
}
