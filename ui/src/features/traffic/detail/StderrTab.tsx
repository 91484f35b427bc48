import { useState } from "react";
import type { CallDetail } from "../../../bindings";
import { Button } from "../../../components/Button";
import { OutputBlock } from "../../../components/connection/OutputBlock";
import { useConnection } from "../../../components/connection/useConnection";
import { ErrorState } from "../../../components/EmptyState";
import { describeSilence } from "../../../lib/connections";

function WholeRun({ id }: { id: number }) {
  const { data, error, refetch } = useConnection(id);
  if (error) return <ErrorState title="Could not read this run" error={error} onRetry={refetch} />;
  if (!data) return null;
  if (data.output.length === 0) return <p className="pane-note">It wrote nothing during the whole run.</p>;
  return <OutputBlock label="The run’s latest output" lines={data.output} cut={data.outputCut} primary />;
}

export function StderrTab({ detail: { call, stderr, stderrCut } }: { detail: CallDetail }) {
  const [whole, setWhole] = useState(false);
  if (call.source === "transcript") {
    return (
      <p className="pane-note">
        This call is known only from a transcript, which has no stderr. Wrap its server to record it.
      </p>
    );
  }
  return (
    <>
      {stderr.length > 0 ? (
        <OutputBlock label="Around this call" lines={stderr} cut={stderrCut} primary={!whole} />
      ) : (
        <p className="pane-note">{describeSilence(call, " around this call")}</p>
      )}
      {call.connectionId != null &&
        (whole ? (
          <WholeRun id={call.connectionId} />
        ) : (
          <div className="block-more">
            <Button onClick={() => setWhole(true)}>Show the whole run’s output</Button>
          </div>
        ))}
    </>
  );
}
