import { SearchX } from "lucide-react";
import { Button } from "../../components/Button";
import { EmptyState, ErrorState, LoadingState } from "../../components/EmptyState";
import { ImportProblems } from "../../components/imports/ImportProblems";
import { setParams, useParam } from "../../lib/navigation/location";
import { NoTurns } from "./NoTurns";
import { TurnList } from "./TurnList";
import { TurnView } from "./TurnView";
import { useTurns } from "./useTurns";
import "./AgentsScreen.css";

export function AgentsScreen() {
  const search = useParam("agents", "search");
  const { query, selected, hasMore, readMore } = useTurns();
  const { data: turns, error, refetch, isPlaceholderData } = query;
  if (error) return <ErrorState title="Could not read the turns" error={error} onRetry={refetch} />;
  if (!turns) return <LoadingState>Reading the turns…</LoadingState>;

  const nothing = turns.length === 0 && !search && !isPlaceholderData;
  return (
    <>
      <ImportProblems />
      {nothing ? (
        <NoTurns />
      ) : (
        <div className="agents">
          <TurnList turns={turns} selected={selected} hasMore={hasMore} onNearEnd={readMore} />
          {selected !== null && <TurnView id={selected} />}
          {selected === null && search && (
            <EmptyState
              icon={SearchX}
              title="No turn matches"
              actions={<Button onClick={() => setParams("agents", { search: "" })}>Clear the search</Button>}
            >
              The search looks at prompts, session ids and clients in this project and time range.
            </EmptyState>
          )}
        </div>
      )}
    </>
  );
}
