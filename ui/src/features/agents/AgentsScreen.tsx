import { SearchX } from "lucide-react";
import { Button } from "../../components/Button";
import { EmptyState } from "../../components/EmptyState";
import { FilterBar } from "../../components/filter/FilterBar";
import { FilterRow, MatchCount } from "../../components/filter/FilterRow";
import { ImportProblems } from "../../components/imports/ImportProblems";
import { Loaded } from "../../components/Loaded";
import { SplitPane } from "../../components/SplitPane";
import { useParam } from "../../lib/navigation/location";
import { NoTurns } from "./NoTurns";
import { TurnList } from "./TurnList";
import { TurnOrder } from "./TurnOrder";
import { TurnView } from "./TurnView";
import { useTurns } from "./useTurns";
import { FILTER_KEY, setFilter } from "./view";
import "./AgentsScreen.css";

function NoMatch() {
  const clear = (
    <Button chord="x" onClick={() => setFilter("")}>
      Clear the filter
    </Button>
  );
  return (
    <EmptyState icon={SearchX} title="No turn matches" actions={clear}>
      A term such as <code>status:error</code> finds the turns with such a call. Plain words are also looked
      for in prompts, sessions and clients.
    </EmptyState>
  );
}

export function AgentsScreen() {
  const filter = useParam("agents", "filter");
  const { query, selected, readMore } = useTurns();
  return (
    <>
      <FilterRow>
        <FilterBar
          label="Filter the turns"
          placeholder="agent:, server:, status:error, session: or words of a prompt"
          draftKey={FILTER_KEY}
          value={filter}
          onChange={setFilter}
        />
        <MatchCount
          counts={query.data}
          noun="turn"
          isFiltered={filter !== ""}
          isStale={query.isPlaceholderData}
        />
        <TurnOrder />
      </FilterRow>
      <ImportProblems />
      <Loaded query={query} what="the turns">
        {({ turns, total }) => {
          if (selected === null) return total === 0 && filter === "" ? <NoTurns /> : <NoMatch />;
          return (
            <SplitPane
              id="agents.turns"
              label="Resize the list of turns"
              sideAt="left"
              size="27%"
              min={260}
              minMain={530}
              side={turns.length > 0 && <TurnList turns={turns} selected={selected} onNearEnd={readMore} />}
            >
              <TurnView id={selected} />
            </SplitPane>
          );
        }}
      </Loaded>
    </>
  );
}
