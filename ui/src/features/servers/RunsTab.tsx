import { History } from "lucide-react";
import { useState } from "react";
import type { Run } from "../../bindings";
import { Button } from "../../components/Button";
import { ConnectionFacts } from "../../components/connection/ConnectionFacts";
import { DiagnosisBanner } from "../../components/connection/DiagnosisBanner";
import { OutputBlock } from "../../components/connection/OutputBlock";
import { useConnection } from "../../components/connection/useConnection";
import { EmptyState, ErrorState, LoadingState } from "../../components/EmptyState";
import { useActions } from "../../lib/actions/registry";
import { CAUSES, describeSilence, describeState } from "../../lib/connections";
import { formatMoment } from "../../lib/format/times";
import { useRuns } from "../../lib/workbench/queries";
import { reveal } from "./reveal";
import type { ServerTabProps } from "./tabs";

const RUNS_AT_FIRST = 200;

function RunDetail({ run, isLatest }: { run: Run; isLatest: boolean }) {
  const { data, error, refetch } = useConnection(run.id);
  return (
    <div>
      {/* The latest run's diagnosis stands above the tabs. */}
      {run.diagnosis && !isLatest && <DiagnosisBanner diagnosis={run.diagnosis} run={run} />}
      <ConnectionFacts connection={run} />
      {run.startError && <pre className="pane-note run-error">{run.startError}</pre>}
      {error && <ErrorState title="Could not read this run’s output" error={error} onRetry={refetch} />}
      {data?.output.length === 0 && !run.startError && <p className="pane-note">{describeSilence(run)}</p>}
      {!!data?.output.length && (
        <OutputBlock label="Stderr and other output" lines={data.output} cut={data.outputCut} primary />
      )}
    </div>
  );
}

export function RunsTab({ server, project }: ServerTabProps) {
  const [limit, setLimit] = useState(RUNS_AT_FIRST);
  // One more than is shown tells whether there are older ones.
  const { data, error, refetch } = useRuns({ name: server, project }, limit + 1);
  const runs = data?.slice(0, limit);
  const [chosen, setChosen] = useState<number>();
  const at = Math.max(runs?.findIndex(({ id }) => id === chosen) ?? 0, 0);
  const current = runs?.[at];
  const step = (by: number) => setChosen((runs?.[at + by] ?? current)?.id);
  useActions("Runs", [
    { keys: ["j"], hint: "Move", run: () => step(1), disabled: !current },
    { keys: ["k"], hint: "Move", run: () => step(-1), disabled: !current },
  ]);

  if (error) return <ErrorState title="Could not read the runs" error={error} onRetry={refetch} />;
  if (!runs) return <LoadingState>Reading the runs…</LoadingState>;
  if (!current) {
    return (
      <EmptyState icon={History} title="No runs recorded">
        Start the server here, or wrap it in Setup and restart its client.
      </EmptyState>
    );
  }
  return (
    <div className="halves">
      <div className="pick-list run-list">
        {runs.map((run) => (
          <button
            key={run.id}
            ref={run === current ? reveal : undefined}
            type="button"
            className="pick-row"
            aria-current={run === current}
            onClick={() => setChosen(run.id)}
          >
            <span className="number">{formatMoment(run.startedAt)}</span>
            <span className="truncate muted">{run.client}</span>
            <span className={`truncate ${run.diagnosis ? `tone-${CAUSES[run.diagnosis.cause].tone}` : ""}`}>
              {run.diagnosis ? CAUSES[run.diagnosis.cause].title : describeState(run)}
            </span>
          </button>
        ))}
        {data && data.length > limit && (
          <p className="pane-note">
            <Button variant="link" onClick={() => setLimit(2 * limit)}>
              Show older runs
            </Button>
          </p>
        )}
      </div>
      <RunDetail key={`${current.id} ${current.state}`} run={current} isLatest={at === 0} />
    </div>
  );
}
