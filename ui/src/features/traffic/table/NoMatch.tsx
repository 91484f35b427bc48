import { SearchX } from "lucide-react";
import { Button } from "../../../components/Button";
import { EmptyState } from "../../../components/EmptyState";
import { searchingBodies } from "../../../lib/filter";
import { setFilter, useTrafficView } from "../../../lib/views/traffic";
import { setSince, useWorkspace } from "../../../lib/workspace";

export function NoMatch() {
  const { terms, draftTerms } = useTrafficView();
  const since = useWorkspace((workspace) => workspace.since);
  const all = [...terms, ...draftTerms];
  const deeper = searchingBodies(all);
  // With no filter, the first rows are only a moment behind their count.
  if (all.length === 0) return null;

  const actions = (
    <>
      {deeper && <Button onClick={() => void setFilter(deeper)}>Search inside words</Button>}
      {since && <Button onClick={() => setSince(null)}>Look in all time</Button>}
      <Button chord="x" onClick={() => void setFilter("")}>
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
