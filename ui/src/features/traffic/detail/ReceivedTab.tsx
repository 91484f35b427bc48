import type { CallReport } from "../../../bindings";
import { Banner } from "../../../components/Banner";
import { Button } from "../../../components/Button";
import { BlockFrame } from "../../../components/payload/BlockFrame";
import { TextBlock } from "../../../components/payload/TextBlock";
import { formatBytes } from "../../../lib/format/quantities";
import { setParams } from "../../../lib/navigation/location";
import { describeChanges } from "../../../lib/resultChanges";

export const RECEIVED_TAB = "Model got";

/** Stands above a result that the model did not get as it is. */
export function ChangedResult({ detail: { call, received } }: { detail: CallReport }) {
  const changes = describeChanges(call);
  if (!changes) return null;
  const open = (
    <Button variant="link" onClick={() => setParams("traffic", { tab: RECEIVED_TAB })}>
      See what it got
    </Button>
  );
  return (
    <Banner tone="warn" action={received && open}>
      {changes}
      {call.source === "transcript" && " This is what the model got: the server’s result was not recorded."}
    </Banner>
  );
}

export function ReceivedTab({ detail: { call, received } }: { detail: CallReport }) {
  if (!received) return null;
  const sizes = `${formatBytes(received.bytes)}, of a ${formatBytes(call.resultBytes)} response`;
  return (
    <>
      <Banner tone="warn">
        {describeChanges(call)}
        {received.cut && " Only the start of what it got is stored."}
      </Banner>
      {received.text ? (
        <TextBlock label="From the client’s history" note={sizes} text={received.text} format="log" primary />
      ) : (
        <BlockFrame label="From the client’s history" note="no text" data-empty />
      )}
    </>
  );
}
