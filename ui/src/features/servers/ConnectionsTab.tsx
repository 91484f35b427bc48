import { History, RotateCw } from "lucide-react";
import { useState } from "react";
import type { Run } from "../../bindings";
import { Button } from "../../components/Button";
import { ConnectionFacts } from "../../components/connection/ConnectionFacts";
import { DiagnosisBanner } from "../../components/connection/DiagnosisBanner";
import { OutputBlock } from "../../components/connection/OutputBlock";
import { useConnection } from "../../components/connection/useConnection";
import { EmptyState, ErrorState } from "../../components/EmptyState";
import { NotLoaded } from "../../components/Loaded";
import { PickRow } from "../../components/PickRow";
import { useActions } from "../../lib/actions/registry";
import { CAUSES, describeSilence, describeState, RESTART_CAUSES } from "../../lib/connections";
import { formatMoment } from "../../lib/format/times";
import { setParams, useParam } from "../../lib/navigation/location";
import { useRuns } from "../../lib/workbench/queries";
import { Halves } from "./Halves";
import type { ServerTabProps } from "./tabs";

const AT_FIRST = 200;

const setChosen = (connection?: number, push = false) => setParams("servers", { connection }, { push });

function ConnectionDetail({ run, isLatest }: { run: Run; isLatest: boolean }) {
  const { data, error, refetch } = useConnection(run.id);
  return (
    <div>
      {/* The latest connection's diagnosis stands above the tabs. */}
      {run.diagnosis && !isLatest && <DiagnosisBanner diagnosis={run.diagnosis} run={run} />}
      <ConnectionFacts connection={run} onOpen={(id) => setChosen(id, true)} />
      {run.startError && <pre className="pane-note start-error">{run.startError}</pre>}
      {error && (
        <ErrorState title="Could not read this connection’s output" error={error} onRetry={refetch} />
      )}
      {data?.output.length === 0 && !run.startError && <p className="pane-note">{describeSilence(run)}</p>}
      {!!data?.output.length && (
        <OutputBlock label="Stderr and other output" lines={data.output} cut={data.outputCut} primary />
      )}
    </div>
  );
}

export function ConnectionsTab({ server, project, command }: ServerTabProps) {
  const [limit, setLimit] = useState(AT_FIRST);
  // One more than is shown tells whether there are older ones.
  const { data, error, refetch } = useRuns({ name: server, project }, limit + 1);
  const runs = data?.slice(0, limit);
  const chosen = useParam("servers", "connection");
  const at = Math.max(runs?.findIndex(({ id }) => id === chosen) ?? 0, 0);
  const current = runs?.[at];
  const step = (by: number) => setChosen((runs?.[at + by] ?? current)?.id);
  useActions("Connections", [
    { keys: ["j"], hint: "Move", run: () => step(1), disabled: !current },
    { keys: ["k"], hint: "Move", run: () => step(-1), disabled: !current },
  ]);

  if (error || !runs) return <NotLoaded query={{ error, refetch }} what="the connections" />;
  if (!current) {
    return (
      <EmptyState icon={History} title="No connections recorded">
        {command ? "Start the server here, or wrap" : "Wrap"} it in Setup and restart its client.
      </EmptyState>
    );
  }
  return (
    <Halves id="servers.connections" label="Resize the list of connections">
      <div className="pick-list connection-list">
        {runs.map((run) => (
          <PickRow
            key={run.id}
            current={run === current}
            tabIndex={run === current ? 0 : -1}
            onClick={() => setChosen(run.id, true)}
          >
            <span className="number">{formatMoment(run.startedAt)}</span>
            {run.restartCause ? (
              <span
                className="connection-restart muted"
                data-tooltip={`${run.client ?? "The client"} stayed connected. Restarted ${RESTART_CAUSES[run.restartCause]}`}
              >
                <RotateCw role="img" aria-label="Restarted" />
                <span className="truncate">{RESTART_CAUSES[run.restartCause]}</span>
              </span>
            ) : (
              <span className="truncate muted">{run.client}</span>
            )}
            <span className={`truncate ${run.diagnosis ? `tone-${CAUSES[run.diagnosis.cause].tone}` : ""}`}>
              {run.diagnosis ? CAUSES[run.diagnosis.cause].title : describeState(run)}
            </span>
          </PickRow>
        ))}
        {data && data.length > limit && (
          <p className="pane-note">
            <Button variant="link" onClick={() => setLimit(2 * limit)}>
              Show older connections
            </Button>
          </p>
        )}
      </div>
      <ConnectionDetail key={`${current.id} ${current.state}`} run={current} isLatest={at === 0} />
    </Halves>
  );
}
