import { ChevronDown, Clock } from "lucide-react";
import { useActions } from "../lib/actions/registry";
import { RANGES, rangeLabel, setSince, useWorkspace } from "../lib/workspace";
import { Button } from "./Button";
import { Menu, MenuItem } from "./Menu";

export function RangeMenu() {
  const current = useWorkspace((workspace) => workspace.since);
  useActions(
    "Time range",
    RANGES.map(({ since, label }) => ({ label, run: () => setSince(since) })),
  );
  const trigger = (
    <Button icon={Clock} className="range-menu" title="Time range">
      {rangeLabel(current)}
      <ChevronDown />
    </Button>
  );
  return (
    <Menu trigger={trigger} align="end">
      {RANGES.map(({ since, label }) => (
        <MenuItem key={label} checked={since === current} onSelect={() => setSince(since)}>
          {label}
        </MenuItem>
      ))}
    </Menu>
  );
}
