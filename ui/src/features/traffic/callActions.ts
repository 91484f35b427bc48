// What the pane's buttons, the keys and the menu do to a call. Each takes an id, because until a call has been read
// the pane still shows the one before.

import { commands, type Likeness } from "../../bindings";
import { announceFailure } from "../../lib/announce";
import { confirm } from "../../lib/confirm";
import { queryClient, refresh } from "../../lib/data/client";
import { dataOf } from "../../lib/data/ipc";
import { deleteTraces } from "../../lib/deleting";
import { paramsOf, setParams } from "../../lib/navigation/location";
import { callQuery, whenRead } from "./readCall";
import { changeFilter } from "./view";

export function openPanel(call: number, panel: "replay" | "diff") {
  setParams("traffic", { call, panel }, { push: call !== paramsOf("traffic").call });
}

export const showOnly = (call: number, by: Likeness) => changeFilter({ do: "like", call, by, hide: false });
export const hideLike = (call: number, by: Likeness) => changeFilter({ do: "like", call, by, hide: true });

/** Whatever else the filter asked. */
export const showSameTool = (call: number) => changeFilter({ do: "like", call, by: "tool", hide: false }, "");

export function togglePin(id: number) {
  whenRead(id)
    .then(({ call }) => dataOf(commands.pinCall(call.id, !call.pinned)))
    // A large call is not read again when the store changes.
    .then(() =>
      queryClient
        .getQueryCache()
        .find({ queryKey: callQuery(id).queryKey })
        ?.fetch(),
    )
    .then(refresh, announceFailure("pin the call"));
}

export function deleteCall(id: number) {
  async function ask() {
    const { call } = await whenRead(id);
    const pinned = call.pinned ? "It is pinned. " : "";
    const confirmed = await confirm({
      title: `Delete this call to ${call.tool ?? call.method} for good?`,
      body: `${pinned}Its stderr and the text of its turn are deleted with it.`,
      action: "Delete",
    });
    if (confirmed) await deleteTraces({ of: "calls", which: [call.id] });
  }
  ask().catch(announceFailure("delete the call"));
}
