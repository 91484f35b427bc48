import { create } from "zustand";
import { commands, type Sort, type Term } from "../../bindings";
import { dataOf } from "../data/ipc";
import { isTimeEdge, joinTerms } from "../filter";
import { goTo } from "../workspace";

export interface Order {
  sort: Sort;
  descending: boolean;
}

interface TrafficView {
  /** The chips in the filter bar. */
  terms: Term[];
  /** The text after the chips. */
  draft: string;
  /** The terms of the draft that already narrow the table, while it is typed. */
  draftTerms: Term[];
  order: Order;
  selected: number | null;
}

const NEWEST_FIRST: Order = { sort: "time", descending: true };

/** Outlives the screen, so that a look at Overview loses neither the filter nor the open call. */
export const useTrafficView = create<TrafficView>(() => ({
  terms: [],
  draft: "",
  draftTerms: [],
  order: NEWEST_FIRST,
  selected: null,
}));

export const useFilterQuery = () => useTrafficView((view) => joinTerms([...view.terms, ...view.draftTerms]));

/** The filter as it is typed. The table leaves out what does not parse, and an action on many calls must not. */
export function typedFilter() {
  const { terms, draft } = useTrafficView.getState();
  return joinTerms(terms, draft.trim());
}

export const selectCall = (selected: number | null) => useTrafficView.setState({ selected });

/** A filter that does not parse is left as the draft, where its fault is pointed out. */
export async function setFilter(query: string) {
  // Clearing does not wait for the store, whose late answer would wipe what is typed next.
  const terms = query === "" ? [] : await dataOf(commands.parseFilter(query)).catch(() => null);
  const distinct = terms?.filter(
    (term, index) => terms.findIndex(({ text }) => text === term.text) === index,
  );
  useTrafficView.setState({ terms: distinct ?? [], draft: terms ? "" : query, draftTerms: [] });
}

/** Adds terms to the filter. A new time range takes the place of the one before. */
export function narrowTo(query: string) {
  const { terms, draftTerms } = useTrafficView.getState();
  const zooms = /(^| )since:/.test(query);
  const kept = [...terms, ...draftTerms].filter((term) => !(zooms && isTimeEdge(term)));
  void setFilter(joinTerms(kept, query));
}

/** Opens Traffic on exactly these calls, from any screen. */
export function showCalls(query: string, sort: Sort = "time", selected: number | null = null) {
  void setFilter(query).then(() => {
    useTrafficView.setState({ order: { sort, descending: true }, selected });
    goTo("traffic");
  });
}

/** Opens Traffic on one call, from any screen. */
export function showCall(id: number) {
  void setFilter(`id:${id}`).then(() => {
    selectCall(id);
    goTo("traffic");
  });
}

/** Sorts by a column: numbers start with the largest, names with A. Choosing it again reverses it. */
export function sortBy(sort: Sort) {
  useTrafficView.setState(({ order }) => ({
    order: {
      sort,
      descending: order.sort === sort ? !order.descending : ["time", "duration", "size"].includes(sort),
    },
  }));
}
