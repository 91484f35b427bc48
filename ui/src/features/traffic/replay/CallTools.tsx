import { Diff, RotateCw } from "lucide-react";
import { useEffect } from "react";
import { create } from "zustand";
import type { CallDetail } from "../../../bindings";
import { Button } from "../../../components/Button";
import { useActions } from "../../../lib/actions/registry";
import { DiffPanel, usePinned } from "./DiffPanel";
import { ReplayPanel } from "./ReplayPanel";
import "./replay.css";

type Tool = "replay" | "diff";

const useOpenTool = create<{ tool: Tool | null }>(() => ({ tool: null }));
const close = () => useOpenTool.setState({ tool: null });

/** Whether Replay or Diff takes the place of the call's tabs. */
export const useHasCallTool = () => useOpenTool((state) => state.tool !== null);

export function CallToolButtons({ id }: { id: number }) {
  const { tool } = useOpenTool();
  const toggle = (chosen: Tool) => useOpenTool.setState({ tool: tool === chosen ? null : chosen });
  // A diff against a pinned call follows the selection. Anything else belongs to the call that it was opened on.
  // biome-ignore lint/correctness/useExhaustiveDependencies: the clean-up is what a new id is to trigger.
  useEffect(() => {
    return () => {
      if (useOpenTool.getState().tool !== "diff" || !usePinned.getState().call) close();
    };
  }, [id]);
  useActions("Call", [
    { label: "Replay the call", keys: ["r"], run: () => toggle("replay") },
    { label: "Diff with another call", keys: ["d"], run: () => toggle("diff") },
  ]);
  return (
    <>
      <Button icon={RotateCw} chord="r" aria-pressed={tool === "replay"} onClick={() => toggle("replay")}>
        Replay
      </Button>
      <Button icon={Diff} chord="d" aria-pressed={tool === "diff"} onClick={() => toggle("diff")}>
        Diff
      </Button>
    </>
  );
}

export function CallToolPanel({ detail }: { detail: CallDetail }) {
  const Panel = useOpenTool((state) => state.tool) === "replay" ? ReplayPanel : DiffPanel;
  useActions("Call", [{ label: "Back to the call", keys: ["esc"], hint: "Close", run: close }]);
  return <Panel key={detail.call.id} detail={detail} />;
}
