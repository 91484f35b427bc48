import { Clock } from "lucide-react";
import { useActions } from "../lib/actions/registry";
import { extendOverride } from "../lib/navigation/location";
import { RANGES, type Since } from "../lib/navigation/ranges";
import { useScope } from "../lib/navigation/scope";
import { Select } from "./Select";

const forThisScreen = (since: Since) => extendOverride({ since });

/** The screen's time range. In a panel, a choice holds for that screen alone. */
export function RangeMenu({ onChange = forThisScreen }: { onChange?: (since: Since) => void }) {
  const { since } = useScope();
  useActions(
    "Time range",
    RANGES.map(({ value, label }) => ({ label, run: () => onChange(value) })),
  );
  return (
    <Select
      label="Time range"
      className="range-menu"
      icon={Clock}
      align="end"
      value={since}
      options={RANGES}
      onChange={onChange}
    />
  );
}
