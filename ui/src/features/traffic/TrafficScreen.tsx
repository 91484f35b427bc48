import { useRef } from "react";
import { Banner } from "../../components/Banner";
import { Button } from "../../components/Button";
import { TimeChart } from "../../components/charts/TimeChart";
import { FilterBar } from "../../components/filter/FilterBar";
import { FilterRow, MatchCount } from "../../components/filter/FilterRow";
import { Prose } from "../../components/Prose";
import { SplitPane } from "../../components/SplitPane";
import { useCallCount, useNotices, useTimeline } from "../../lib/data/queries";
import { goTo, useParam } from "../../lib/navigation/location";
import { useScope } from "../../lib/navigation/scope";
import { NOTICE_KINDS, noticeTime } from "../../lib/notices";
import { CallPane } from "./detail/CallPane";
import { TestPane } from "./replay/TestPane";
import { ShareMenu } from "./sharing/ShareMenu";
import { CallTable, type TableHandle } from "./table/CallTable";
import { changeFilter, FILTER_KEY, setFilter, useFilter } from "./view";
import "./TrafficScreen.css";

function Count() {
  const filter = useFilter();
  const { data, isPlaceholderData } = useCallCount(filter, useScope());
  return (
    <MatchCount
      className="traffic-count"
      counts={data}
      noun="call"
      isFiltered={filter !== ""}
      isStale={isPlaceholderData}
    />
  );
}

const narrowTo = (query: string) => changeFilter({ do: "add", query });

function Histogram() {
  const { data, isPlaceholderData } = useTimeline(useFilter(), useScope());
  return (
    <div className="traffic-histogram" aria-busy={isPlaceholderData}>
      {data && <TimeChart label="Matching calls over time" timeline={data} onOpen={narrowTo} />}
    </div>
  );
}

/** Why calls that the user expects may not be in the table. */
function MissingCalls() {
  const notices = useNotices(useScope()).data ?? [];
  const [first, ...others] = notices.filter(
    ({ kind }) => NOTICE_KINDS[kind].hidesCalls || kind === "start_failed" || kind === "no_answer",
  );
  if (!first) return null;
  const { title, tone } = NOTICE_KINDS[first.kind];
  const action = (
    <Button variant="link" onClick={() => goTo("overview")}>
      {others.length > 0 ? `Review all ${others.length + 1}` : "Review"}
    </Button>
  );
  return (
    <Banner tone={tone} action={action}>
      <p className="truncate" data-tooltip={first.message}>
        {[title, first.server, noticeTime(first)].filter(Boolean).join(" · ")}{" "}
        <span className="muted">
          · <Prose text={first.message} />
        </span>
      </p>
    </Banner>
  );
}

export function TrafficScreen() {
  const selected = useParam("traffic", "call");
  const test = useParam("traffic", "test");
  const filter = useFilter();
  const table = useRef<TableHandle>(null);
  return (
    <>
      <FilterRow>
        <FilterBar
          label="Filter the calls"
          draftKey={FILTER_KEY}
          value={filter}
          onChange={setFilter}
          onDone={() => table.current?.focus()}
        />
        <Count />
        <ShareMenu />
      </FilterRow>
      <MissingCalls />
      <SplitPane
        id="traffic.call"
        label="Resize the call"
        className="traffic-body"
        size="34%"
        min={384}
        minMain={320}
        side={
          selected !== null ? (
            <CallPane id={selected} onStep={(by) => table.current?.step(by)} />
          ) : (
            test !== null && <TestPane key={test} path={test} />
          )
        }
      >
        <div className="traffic-list">
          <Histogram />
          <CallTable ref={table} />
        </div>
      </SplitPane>
    </>
  );
}
