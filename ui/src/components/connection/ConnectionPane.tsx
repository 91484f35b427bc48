import { X } from "lucide-react";
import { useActions } from "../../lib/actions/registry";
import { describeSilence } from "../../lib/connections";
import { IconButton } from "../Button";
import { ErrorState, LoadingState } from "../EmptyState";
import { Pane } from "../Pane";
import { Prose } from "../Prose";
import { ConnectionFacts } from "./ConnectionFacts";
import { RunDiagnosis } from "./DiagnosisBanner";
import { OutputBlock } from "./OutputBlock";
import { useConnection } from "./useConnection";

/** One connection to a server: what it printed, and how it ended. */
export function ConnectionPane({ id, onClose }: { id: number; onClose: () => void }) {
  const { data, error, refetch } = useConnection(id);
  useActions("Connection", [{ keys: ["esc"], hint: "Close", run: onClose }]);

  return (
    <Pane label="Connection">
      <header className="pane-head pane-title">
        <h2 className="truncate">{data?.connection.server}</h2>
        <div className="pane-buttons">
          <IconButton icon={X} label="Close" chord="esc" onClick={onClose} />
        </div>
      </header>
      {error && <ErrorState title="Could not read this connection" error={error} onRetry={refetch} />}
      {!error && !data && <LoadingState>Reading the output…</LoadingState>}
      {!error && data && (
        <div className="pane-body">
          <RunDiagnosis run={data.connection} />
          {data.connection.startError ? (
            <p className="pane-note">
              <Prose text={data.connection.startError} />
            </p>
          ) : data.output.length > 0 ? (
            <OutputBlock label="Stderr and other output" lines={data.output} cut={data.outputCut} primary />
          ) : (
            <p className="pane-note">{describeSilence(data.connection)}</p>
          )}
          <ConnectionFacts connection={data.connection} />
        </div>
      )}
    </Pane>
  );
}
