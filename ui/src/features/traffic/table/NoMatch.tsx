import { SearchX } from "lucide-react";
import { Button } from "../../../components/Button";
import { EmptyState } from "../../../components/EmptyState";
import { searchingBodies } from "../../../lib/filter";
import { setOverride } from "../../../lib/navigation/location";
import { useScope } from "../../../lib/navigation/scope";
import { setFilter, useTrafficView } from "../view";

export function NoMatch() {
  const { terms, draftTerms } = useTrafficView();
  const { since } = useScope();
  const all = [...terms, ...draftTerms];
  const deeper = searchingBodies(all);
  // With no filter, the first rows are only a moment behind their count.
  if (all.length === 0) return null;

  const actions = (
    <>
      {deeper && <Button onClick={() => setFilter(deeper)}>Search inside words</Button>}
      {since && <Button onClick={() => setOverride({ since: null })}>Look in all time</Button>}
      <Button chord="x" onClick={() => setFilter("")}>
        Clear the filter
      </Button>
    </>
  );
  return (
    <EmptyState icon={SearchX} title="No call matches" actions={actions}>
      {deeper
        ? "A plain word matches the start of a word. Searching inside words takes longer."
        : "Remove a term, or widen the time range."}
    </EmptyState>
  );
}
