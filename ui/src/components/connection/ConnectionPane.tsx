import { X } from "lucide-react";
import { useActions } from "../../lib/actions/registry";
import { describeSilence } from "../../lib/connections";
import { IconButton } from "../Button";
import { Loaded } from "../Loaded";
import { Pane } from "../Pane";
import { Prose } from "../Prose";
import { ConnectionFacts } from "./ConnectionFacts";
import { RunDiagnosis } from "./DiagnosisBanner";
import { OutputBlock } from "./OutputBlock";
import { useConnection } from "./useConnection";

interface ConnectionPaneProps {
  id: number;
  onOpen: (id: number) => void;
  onClose: () => void;
}

/** One connection to a server: what it printed, and how it ended. */
export function ConnectionPane({ id, onOpen, onClose }: ConnectionPaneProps) {
  const query = useConnection(id);
  useActions("Connection", [{ keys: ["esc"], hint: "Close", run: onClose }]);

  return (
    <Pane label="Connection">
      <header className="pane-head pane-title">
        <h2 className="truncate">{query.data?.connection.server ?? "Connection"}</h2>
        <div className="pane-buttons">
          <IconButton icon={X} label="Close" chord="esc" onClick={onClose} />
        </div>
      </header>
      <Loaded query={query} what="this connection" gone="This connection is no longer stored">
        {(data) => (
          // biome-ignore lint/a11y/noNoninteractiveTabindex: the keyboard must be able to scroll it.
          <div className="pane-body" data-scrolls tabIndex={0}>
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
            <ConnectionFacts connection={data.connection} onOpen={onOpen} />
          </div>
        )}
      </Loaded>
    </Pane>
  );
}
