import { Diff, RotateCw } from "lucide-react";
import type { CallDetail } from "../../../bindings";
import { Button } from "../../../components/Button";
import { useActions } from "../../../lib/actions/registry";
import { paramsOf, setParams, useParam } from "../../../lib/navigation/location";
import { DiffPanel } from "./DiffPanel";
import { ReplayPanel } from "./ReplayPanel";
import "./replay.css";

function toggle(panel: "replay" | "diff") {
  setParams("traffic", { panel: paramsOf("traffic").panel === panel ? null : panel });
}

export function CallToolButtons() {
  const panel = useParam("traffic", "panel");
  useActions("Call", [
    { label: "Replay the call", keys: ["r"], run: () => toggle("replay") },
    { label: "Diff with another call", keys: ["d"], run: () => toggle("diff") },
  ]);
  return (
    <>
      <Button icon={RotateCw} chord="r" aria-pressed={panel === "replay"} onClick={() => toggle("replay")}>
        Replay
      </Button>
      <Button icon={Diff} chord="d" aria-pressed={panel === "diff"} onClick={() => toggle("diff")}>
        Diff
      </Button>
    </>
  );
}

/** Replay or Diff, in place of the call's tabs. */
export function CallToolPanel({ detail }: { detail: CallDetail }) {
  const Panel = useParam("traffic", "panel") === "replay" ? ReplayPanel : DiffPanel;
  const close = () => setParams("traffic", { panel: null });
  useActions("Call", [{ label: "Back to the call", keys: ["esc"], hint: "Close", run: close }]);
  return <Panel key={detail.call.id} detail={detail} />;
}
