import { Clock } from "lucide-react";
import { Select } from "../components/Select";
import { useActions } from "../lib/actions/registry";
import { RANGES } from "../lib/navigation/ranges";
import { setSince, useScope } from "../lib/navigation/scope";

export function RangeMenu() {
  const { since } = useScope();
  useActions(
    "Time range",
    RANGES.map(({ value, label }) => ({ label, run: () => setSince(value) })),
  );
  return (
    <Select
      label="Time range"
      className="range-menu"
      icon={Clock}
      align="end"
      value={since}
      options={RANGES}
      onChange={setSince}
    />
  );
}
