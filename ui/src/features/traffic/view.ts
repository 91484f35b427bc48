import type { FilterEdit, Sort } from "../../bindings";
import { dropTyping } from "../../components/filter/typing";
import { announceFailure } from "../../lib/announce";
import { editFilter } from "../../lib/filter";
import { type NavigateOptions, onLinkTo, paramsOf, setParams, useParam } from "../../lib/navigation/location";
import { useBaseline } from "./replay/baseline";

export interface Order {
  sort: Sort;
  descending: boolean;
}

export const FILTER_KEY = "traffic";
const LARGEST_FIRST: Sort[] = ["time", "duration", "size", "tokens"];

onLinkTo("traffic", () => dropTyping(FILTER_KEY));

export const useFilter = () => useParam("traffic", "filter");

export const useOrder = (): Order => ({
  sort: useParam("traffic", "sort"),
  descending: useParam("traffic", "descending"),
});

/** A diff against a baseline follows the selection. Any other panel belongs to the call that it was opened on. */
export function selectCall(call: number | null, options?: NavigateOptions) {
  const now = paramsOf("traffic");
  const follows = call !== null && now.panel === "diff" && useBaseline.getState().call !== null;
  setParams("traffic", { call, panel: call === now.call || follows ? now.panel : null }, options);
}

export function setFilter(filter: string, options: NavigateOptions = { push: true }) {
  setParams("traffic", { filter }, options);
}

/** `base` is the filter to start from, if not the present one. */
export function changeFilter(edit: FilterEdit, base = paramsOf("traffic").filter) {
  editFilter(base, edit).then((filter) => setFilter(filter), announceFailure("change the filter"));
}

/** Sorts by a column: numbers start with the largest, names with A. Choosing it again reverses it. */
export function sortBy(sort: Sort) {
  const now = paramsOf("traffic");
  const descending = now.sort === sort ? !now.descending : LARGEST_FIRST.includes(sort);
  setParams("traffic", { sort, descending }, { push: true });
}
