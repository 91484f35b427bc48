import { Segmented } from "../../components/Segmented";
import { useActions } from "../../lib/actions/registry";
import { setParams, useParam } from "../../lib/navigation/location";
import type { Grouping } from "./groups";

const OPTIONS = [
  { value: "server", label: "Server" },
  { value: "agent", label: "Agent" },
] as const;

const groupBy = (by: Grouping) => setParams("overview", { by });

export function GroupBy() {
  const by = useParam("overview", "by");
  const other = by === "server" ? "agent" : "server";
  useActions("Overview", [
    { label: `Group by ${other}`, keys: ["g"], hint: "Switch grouping", run: () => groupBy(other) },
  ]);
  return (
    <div className="group-by">
      <span className="muted small">Group by</span>
      <Segmented label="Group by" value={by} options={OPTIONS} onChange={groupBy} />
    </div>
  );
}
