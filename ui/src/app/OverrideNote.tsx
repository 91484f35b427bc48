import { Undo2 } from "lucide-react";
import { Button } from "../components/Button";
import { useActions } from "../lib/actions/registry";
import { baseName } from "../lib/format/paths";
import { setOverride } from "../lib/navigation/location";
import { rangeLabel } from "../lib/navigation/ranges";
import { useChosenScope, useScope } from "../lib/navigation/scope";

/** Says that a link has changed this screen's scope, and leads back to the user's own. */
export function OverrideNote() {
  const chosen = useChosenScope();
  const shown = useScope();
  const own = [
    shown.project !== chosen.project && (chosen.project ? baseName(chosen.project) : "All projects"),
    shown.since !== chosen.since && rangeLabel(chosen.since),
    shown.withoutOwn !== chosen.withoutOwn && `${chosen.withoutOwn ? "Without" : "With"} Scry’s calls`,
  ]
    .filter(Boolean)
    .join(", ");
  const label = `Return to ${own}`;
  const end = () => setOverride({});
  useActions("View", [{ label, run: end, disabled: !own }]);
  if (!own) return null;
  return (
    <Button
      variant="ghost"
      icon={Undo2}
      className="override-note"
      data-tooltip={`A link changed the view on this screen only.\n${label}.`}
      onClick={end}
    >
      <span className="truncate">{label}</span>
    </Button>
  );
}
