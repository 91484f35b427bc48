import { useRef } from "react";
import { Banner } from "../../components/Banner";
import { Button } from "../../components/Button";
import { TimeChart } from "../../components/charts/TimeChart";
import { Prose } from "../../components/Prose";
import { SplitPane } from "../../components/SplitPane";
import { useCallCount, useNotices, useTimeline } from "../../lib/data/queries";
import { countOf, formatCount } from "../../lib/format/quantities";
import { goTo, useParam } from "../../lib/navigation/location";
import { useScope } from "../../lib/navigation/scope";
import { NOTICE_KINDS, noticeTime } from "../../lib/notices";
import { CallPane } from "./detail/CallPane";
import { FilterBar } from "./filter/FilterBar";
import { ShareMenu, ShareOutcome } from "./sharing/ShareMenu";
import { CallTable, type TableHandle } from "./table/CallTable";
import { narrowTo, useFilterQuery } from "./view";
import "./TrafficScreen.css";

function Count() {
  const query = useFilterQuery();
  const { data, isPlaceholderData } = useCallCount(query, useScope());
  return (
    <p className="traffic-count number" aria-busy={isPlaceholderData}>
      {data && (
        <>
          <strong>{formatCount(data.matching)}</strong>{" "}
          {query ? `of ${countOf(data.total, "call")}` : data.total === 1 ? "call" : "calls"}
        </>
      )}
    </p>
  );
}

function Histogram() {
  const { data, isPlaceholderData } = useTimeline(useFilterQuery(), useScope());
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
      <p className="truncate">
        {[title, first.server, noticeTime(first)].filter(Boolean).join(" · ")}{" "}
        <span className="muted">
          <Prose text={first.message} />
        </span>
      </p>
    </Banner>
  );
}

export function TrafficScreen() {
  const selected = useParam("traffic", "call");
  const table = useRef<TableHandle>(null);
  return (
    <>
      <div className="traffic-bar">
        <FilterBar onDone={() => table.current?.focus()} />
        <Count />
        <ShareMenu />
      </div>
      <ShareOutcome />
      <MissingCalls />
      <SplitPane
        id="traffic.call"
        label="Resize the call"
        className="traffic-body"
        size="36%"
        min={384}
        side={selected !== null && <CallPane id={selected} onStep={(by) => table.current?.step(by)} />}
      >
        <div className="traffic-list">
          <Histogram />
          <CallTable ref={table} />
        </div>
      </SplitPane>
    </>
  );
}
