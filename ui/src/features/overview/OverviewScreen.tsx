import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { useRef } from "react";
import { commands, type Notice, type Overview } from "../../bindings";
import { ConnectionPane } from "../../components/connection/ConnectionPane";
import { ErrorState, LoadingState } from "../../components/EmptyState";
import { NoCalls } from "../../components/NoCalls";
import { useServerColour } from "../../components/ServerName";
import { useActions } from "../../lib/actions/registry";
import { dataOf } from "../../lib/data/ipc";
import { keys } from "../../lib/data/keys";
import { useNotices } from "../../lib/data/queries";
import { stoppable } from "../../lib/data/stopping";
import { setParams, useParam } from "../../lib/navigation/location";
import { useScope } from "../../lib/navigation/scope";
import { Attention } from "./Attention";
import { CallsOverTime } from "./CallsOverTime";
import { ErrorRates } from "./ErrorRates";
import { FailureCauses } from "./FailureCauses";
import { GroupBy } from "./GroupBy";
import { agentGroups, serverGroups, transportGroups } from "./groups";
import { Headline } from "./Headline";
import { HeatMap } from "./HeatMap";
import { LatencyTable } from "./LatencyTable";
import "./OverviewScreen.css";
import "./ServerTables.css";

function Charts({ overview, notices }: { overview: Overview; notices: Notice[] }) {
  const colourOf = useServerColour();
  const by = useParam("overview", "by");
  const [of, groups] =
    by === "server" ? ["Server", serverGroups(overview, colourOf)] : ["Agent", agentGroups(overview)];
  return (
    <>
      <CallsOverTime overview={overview} groups={groups} notices={notices} />
      <div className="overview-pair" data-by={by}>
        <LatencyTable title="Latency" of={of} groups={groups} />
        <HeatMap overview={overview} />
      </div>
      <div className="overview-pair" data-by={by}>
        <div>
          <ErrorRates of={of} groups={groups} />
          <LatencyTable title="Latency by transport" of="Transport" groups={transportGroups(overview)} />
        </div>
        <FailureCauses causes={overview.causes} rarer={overview.moreCauses} />
      </div>
    </>
  );
}

export function OverviewScreen() {
  const scope = useScope();
  const notices = useNotices(scope).data ?? [];
  const connection = useParam("overview", "connection");
  const setConnection = (connection: number | null) => setParams("overview", { connection });
  const { data, error, refetch } = useQuery({
    queryKey: keys.summaries("overview", scope),
    queryFn: ({ signal }) => stoppable(signal, (ticket) => dataOf(commands.overview("", scope, ticket))),
    placeholderData: keepPreviousData,
  });

  const page = useRef<HTMLDivElement>(null);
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

  const shown = error ? undefined : data;
  return (
    <div className="overview">
      <div className="overview-page" ref={page}>
        {shown && shown.calls > 0 && (
          <Headline overview={shown}>
            <GroupBy />
          </Headline>
        )}
        {/* Not before the headline, which would push its buttons from under the pointer. */}
        {(shown || error) && notices.length > 0 && (
          <Attention notices={notices} openConnection={connection} onOpenConnection={setConnection} />
        )}
        {error && <ErrorState title="Could not read the calls" error={error} onRetry={refetch} />}
        {!error && !shown && <LoadingState>Counting the calls…</LoadingState>}
        {shown?.calls === 0 && <NoCalls />}
        {shown && shown.calls > 0 && <Charts overview={shown} notices={notices} />}
      </div>
      {connection !== null && (
        <ConnectionPane key={connection} id={connection} onClose={() => setConnection(null)} />
      )}
    </div>
  );
}
