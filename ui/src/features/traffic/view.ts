import { useEffect } from "react";
import { create } from "zustand";
import { commands, type Sort, type Term } from "../../bindings";
import { dataOf } from "../../lib/data/ipc";
import { isTimeEdge, joinTerms } from "../../lib/filter";
import { onLinkTo, paramsOf, setParams, useParam } from "../../lib/navigation/location";

export interface Order {
  sort: Sort;
  descending: boolean;
}

interface FilterBarState {
  /** The chips: the location's filter, parsed. */
  terms: Term[];
  /** The text after the chips. */
  draft: string;
  /** The terms of the draft that already narrow the table, while it is typed. */
  draftTerms: Term[];
}

const NO_DRAFT = { draft: "", draftTerms: [] };

export const useTrafficView = create<FilterBarState>(() => ({ terms: [], ...NO_DRAFT }));

onLinkTo("traffic", () => useTrafficView.setState(NO_DRAFT));

export function setTerms(terms: Term[], rest: Partial<FilterBarState> = {}, push = true) {
  useTrafficView.setState({ terms, ...rest });
  setParams("traffic", { filter: joinTerms(terms) }, { push });
}

/** Makes chips of a filter that a link, Back or a restart has brought. One that does not parse becomes the draft. */
export function useChipsOfFilter() {
  const filter = useParam("traffic", "filter");
  useEffect(() => {
    if (filter === joinTerms(useTrafficView.getState().terms)) return;
    void dataOf(commands.parseFilter(filter))
      .catch(() => null)
      .then((terms) => {
        if (filter !== paramsOf("traffic").filter) return;
        const distinct = terms?.filter(
          (term, index) => terms.findIndex(({ text }) => text === term.text) === index,
        );
        setTerms(distinct ?? [], terms ? {} : { draft: filter, draftTerms: [] }, false);
      });
  }, [filter]);
}

const withTerms = (filter: string, more: Term[]) => [filter, joinTerms(more)].filter(Boolean).join(" ");

export const useFilterQuery = () =>
  withTerms(
    useParam("traffic", "filter"),
    useTrafficView((view) => view.draftTerms),
  );

/** The filter as it is typed. The table leaves out what does not parse, and an action on many calls must not. */
export const typedFilter = () => `${paramsOf("traffic").filter} ${useTrafficView.getState().draft}`.trim();

export const useOrder = (): Order => ({
  sort: useParam("traffic", "sort"),
  descending: useParam("traffic", "descending"),
});

export const selectCall = (call: number | null) => setParams("traffic", { call });

export function setFilter(filter: string) {
  useTrafficView.setState(filter === "" ? { terms: [], ...NO_DRAFT } : NO_DRAFT);
  setParams("traffic", { filter }, { push: true });
}

/** Adds terms to the filter. A new time range takes the place of the one before. */
export function narrowTo(query: string) {
  const { terms, draftTerms } = useTrafficView.getState();
  const zooms = /(^| )since:/.test(query);
  const kept = [...terms, ...draftTerms].filter((term) => !(zooms && isTimeEdge(term)));
  setFilter(joinTerms(kept, query));
}

/** Sorts by a column: numbers start with the largest, names with A. Choosing it again reverses it. */
export function sortBy(sort: Sort) {
  const now = paramsOf("traffic");
  const descending = now.sort === sort ? !now.descending : ["time", "duration", "size"].includes(sort);
  setParams("traffic", { sort, descending });
}
