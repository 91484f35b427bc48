import { useId } from "react";
import { Checkbox } from "../components/Checkbox";
import { useActions } from "../lib/actions/registry";
import { setScope } from "../lib/navigation/location";
import { useScope } from "../lib/navigation/scope";

export function OwnCallsSwitch() {
  const id = useId();
  const { withoutOwn } = useScope();
  const toggle = () => setScope({ withoutOwn: !withoutOwn });
  useActions("View", [{ label: `${withoutOwn ? "Show" : "Hide"} Scry’s own calls`, run: toggle }]);
  return (
    <span
      className="own-calls"
      data-tooltip="Include the calls made by the workbench, replays, checks, the game and Scry’s model"
    >
      <Checkbox id={id} checked={!withoutOwn} onChange={toggle} />
      <label htmlFor={id}>Scry’s calls</label>
    </span>
  );
}
