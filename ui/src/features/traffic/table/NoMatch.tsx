import { useQuery } from "@tanstack/react-query";
import { SearchX } from "lucide-react";
import { Button } from "../../../components/Button";
import { EmptyState } from "../../../components/EmptyState";
import { termsQuery } from "../../../lib/filter";
import { extendOverride } from "../../../lib/navigation/location";
import { useScope } from "../../../lib/navigation/scope";
import { changeFilter, setFilter, useFilter } from "../view";

export function NoMatch() {
  const { data: terms = [] } = useQuery(termsQuery(useFilter()));
  const { since } = useScope();
  const hasWords = terms.some((term) => !term.key && !term.negated);
  // With no filter, the first rows are only a moment behind their count.
  if (terms.length === 0) return null;

  const actions = (
    <>
      {hasWords && <Button onClick={() => changeFilter({ do: "inside_words" })}>Search inside words</Button>}
      {since && <Button onClick={() => extendOverride({ since: null })}>Look in all time</Button>}
      <Button chord="x" onClick={() => setFilter("")}>
        Clear the filter
      </Button>
    </>
  );
  return (
    <EmptyState icon={SearchX} title="No call matches" actions={actions}>
      {hasWords
        ? "A plain word matches the start of a word. Searching inside words takes longer."
        : "Remove a term, or widen the time range."}
    </EmptyState>
  );
}
