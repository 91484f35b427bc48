import { ArrowLeftRight, SearchX } from "lucide-react";
import { type RefObject, useLayoutEffect, useRef } from "react";
import type { Notice, Overview } from "../../bindings";
import { Button } from "../../components/Button";
import { ConnectionPane } from "../../components/connection/ConnectionPane";
import { EmptyState } from "../../components/EmptyState";
import { FilterBar } from "../../components/filter/FilterBar";
import { FilterRow } from "../../components/filter/FilterRow";
import { NotLoaded } from "../../components/Loaded";
import { NoCalls } from "../../components/NoCalls";
import { useServerColour } from "../../components/ServerName";
import { SplitPane } from "../../components/SplitPane";
import { useActions } from "../../lib/actions/registry";
import { useTimeline } from "../../lib/data/queries";
import { useDraft } from "../../lib/drafts";
import { setParams, useParam, useParams } from "../../lib/navigation/location";
import { AdviceList } from "./AdviceList";
import { Attention } from "./Attention";
import { BeforeAfterPane } from "./BeforeAfterPane";
import { CallsOverTime } from "./CallsOverTime";
import { ChangedResults } from "./ChangedResults";
import { ErrorRates } from "./ErrorRates";
import { FailureCauses } from "./FailureCauses";
import { GroupBy } from "./GroupBy";
import { agentColours, groupsOf, transportGroups } from "./groups";
import { Headline } from "./Headline";
import { HeatMap } from "./HeatMap";
import { LatencyTable } from "./LatencyTable";
import { useOverview, useOverviewNotices, useSelection } from "./queries";
import { TokenRanking } from "./TokenRanking";
import "./OverviewScreen.css";
import "./tables.css";

const clearFilter = () => setParams("overview", { filter: "" }, { push: true });

interface ChartsProps {
  overview: Overview;
  timeline: ReturnType<typeof useTimeline>;
  notices: Notice[];
}

function Charts({ overview, timeline, notices }: ChartsProps) {
  const by = useParam("overview", "by");
  const colours = { server: useServerColour(), agent: agentColours(overview.agents) };
  const groups = groupsOf(overview, by, colours);
  const of = by === "server" ? "Server" : "Agent";
  return (
    <>
      <CallsOverTime timeline={timeline} by={by} colours={colours} notices={notices} />
      <div className="overview-pair">
        <FailureCauses errors={overview.errors} />
        <ErrorRates of={of} groups={groups} />
      </div>
      <TokenRanking calls={overview.calls} />
      <div className="overview-pair">
        <LatencyTable title="Latency" of={of} groups={groups} />
        <div>
          <HeatMap heat={overview.heat} colours={colours} />
          <LatencyTable title="Latency by transport" of="Transport" groups={transportGroups(overview)} />
        </div>
      </div>
      <ChangedResults />
    </>
  );
}

/** J and K go from row to row through all the sections. */
function useRowKeys(page: RefObject<HTMLElement | null>) {
  function move(by: number) {
    const stops = [
      ...(page.current?.querySelectorAll<HTMLElement>("[data-stop], .chart [tabindex='0']") ?? []),
    ];
    const at = stops.findIndex((stop) =>
      (stop.closest("li, tr, .chart") ?? stop).contains(document.activeElement),
    );
    stops[Math.max(at + by, 0)]?.focus();
  }
  useActions("Overview", [
    { keys: ["j", "down"], hint: "Move", run: () => move(1) },
    { keys: ["k", "up"], hint: "Move", run: () => move(-1) },
    { keys: ["enter"], hint: "Open" },
  ]);
}

/** After a look at some calls, the page is where it was left. */
function useKeptScroll(page: RefObject<HTMLElement | null>, isDrawn: boolean) {
  const [kept, keep] = useDraft("overview scroll", 0);
  const left = useRef({ kept, keep });
  useLayoutEffect(() => {
    const element = page.current;
    if (!element || !isDrawn) return;
    element.scrollTop = left.current.kept;
    return () => left.current.keep(element.scrollTop);
  }, [page, isDrawn]);
}

function Page({ page }: { page: RefObject<HTMLDivElement | null> }) {
  const [filter, scope] = useSelection();
  const { data, error, refetch, isPlaceholderData } = useOverview();
  const timeline = useTimeline(filter, scope);
  const { notices, isPending, areCurrent } = useOverviewNotices(scope);
  // What decides the heights is drawn together. Whatever comes later has its room kept.
  const overview = error || isPending || (isPlaceholderData && data?.calls === 0) ? undefined : data;
  useRowKeys(page);
  useKeptScroll(page, overview !== undefined);

  const hasCharts = overview !== undefined && overview.calls > 0;
  const attention = (hasCharts || notices.length > 0) && (
    <Attention
      key={JSON.stringify([scope.project, scope.since])}
      notices={notices}
      holds={hasCharts && areCurrent}
    />
  );
  return (
    <div className="overview-page" ref={page} tabIndex={-1} aria-busy={isPlaceholderData}>
      {hasCharts && <Headline overview={overview} />}
      {hasCharts && <AdviceList key={JSON.stringify([filter, scope])} />}
      {(overview || error) && attention}
      {!overview && <NotLoaded query={{ error, refetch }} what="the calls" />}
      {overview?.calls === 0 && (filter ? <NoMatch /> : <NoCalls />)}
      {hasCharts && <Charts overview={overview} timeline={timeline} notices={notices} />}
    </div>
  );
}

function NoMatch() {
  return (
    <EmptyState
      icon={SearchX}
      title="No call matches"
      actions={<Button onClick={clearFilter}>Clear the filter</Button>}
    >
      No call in this project and time range passes the filter.
    </EmptyState>
  );
}

export function OverviewScreen() {
  const { filter, connection, compare } = useParams("overview");
  const page = useRef<HTMLDivElement>(null);
  const toggleComparison = () =>
    setParams("overview", { compare: compare === null ? "" : null, connection: null });
  useActions("Overview", [
    { label: "Compare before and after", keys: ["b"], hint: "Before and after", run: toggleComparison },
  ]);

  const closeConnection = () => setParams("overview", { connection: null });
  const pane =
    connection !== null ? (
      <ConnectionPane
        key={connection}
        id={connection}
        onOpen={(connection) => setParams("overview", { connection }, { push: true })}
        onClose={closeConnection}
      />
    ) : (
      compare !== null && <BeforeAfterPane />
    );
  return (
    <div className="overview">
      <FilterRow>
        <FilterBar
          label="Filter the calls"
          draftKey="overview filter"
          value={filter}
          onChange={(filter, options) => setParams("overview", { filter }, options)}
          onDone={() => page.current?.focus()}
        />
        <GroupBy />
        <Button icon={ArrowLeftRight} chord="b" aria-expanded={compare !== null} onClick={toggleComparison}>
          Before and after
        </Button>
      </FilterRow>
      <SplitPane id="overview.pane" label="Resize the pane" side={pane} size={384} min={320} minMain={400}>
        <Page page={page} />
      </SplitPane>
    </div>
  );
}
