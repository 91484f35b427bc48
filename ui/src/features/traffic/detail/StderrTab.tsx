import { useState } from "react";
import type { CallDetail } from "../../../bindings";
import { Button } from "../../../components/Button";
import { OutputBlock } from "../../../components/connection/OutputBlock";
import { useConnection } from "../../../components/connection/useConnection";
import { Loaded } from "../../../components/Loaded";
import { describeSilence } from "../../../lib/connections";

function WholeConnection({ id }: { id: number }) {
  return (
    <Loaded query={useConnection(id)} what="the connection’s output">
      {({ output, outputCut }) =>
        output.length === 0 ? (
          <p className="pane-note">It wrote nothing during the whole connection.</p>
        ) : (
          <OutputBlock label="The connection’s latest output" lines={output} cut={outputCut} primary />
        )
      }
    </Loaded>
  );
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
          <WholeConnection id={call.connectionId} />
        ) : (
          <div className="block-more">
            <Button onClick={() => setWhole(true)}>Show the whole connection’s output</Button>
          </div>
        ))}
    </>
  );
}
