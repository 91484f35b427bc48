import { Pin, PinOff, Trash2 } from "lucide-react";
import { useState } from "react";
import { type Call, commands } from "../../../bindings";
import { Banner } from "../../../components/Banner";
import { Button, IconButton } from "../../../components/Button";
import { useActions } from "../../../lib/actions/registry";
import { announceFailure } from "../../../lib/announce";
import { queryClient, refresh } from "../../../lib/data/client";
import { dataOf } from "../../../lib/data/ipc";
import { deleteTraces } from "../../../lib/deleting";
import { callQuery, whenRead } from "./readCall";

/** The Pin and Delete buttons of the call `id`, and Delete's question. `shown` may still be the call before. */
export function usePinAndDelete(id: number, shown: Call | undefined) {
  const [doubted, setDoubted] = useState<number | null>(null);
  if (doubted !== null && doubted !== id) setDoubted(null);
  const ask = () => setDoubted(id);
  const pinLabel = shown?.pinned ? "Unpin the call" : "Pin the call, so that it is never pruned";
  function togglePin() {
    whenRead(id)
      .then(({ call }) => dataOf(commands.pinCall(call.id, !call.pinned)))
      .then(() =>
        queryClient
          .getQueryCache()
          .find({ queryKey: callQuery(id).queryKey })
          ?.fetch(),
      )
      .then(refresh, announceFailure("pin the call"));
  }
  useActions("Call", [
    { label: pinLabel, keys: ["shift+p"], run: togglePin },
    { label: "Delete the call", keys: ["delete"], run: ask },
  ]);
  const buttons = (
    <>
      <IconButton
        icon={shown?.pinned ? PinOff : Pin}
        label={pinLabel}
        chord="shift+p"
        disabled={!shown}
        onClick={togglePin}
      />
      <IconButton icon={Trash2} label="Delete the call" chord="delete" disabled={!shown} onClick={ask} />
    </>
  );
  const question = doubted === id && (
    <Banner
      tone="warn"
      action={
        <>
          <Button autoFocus once onClick={() => deleteTraces({ of: "calls", which: [id] })}>
            Delete
          </Button>
          <Button onClick={() => setDoubted(null)}>Keep</Button>
        </>
      }
    >
      Delete this call for good, with its stderr and the text of its turn?
    </Banner>
  );
  return { buttons, question };
}
