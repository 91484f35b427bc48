import { Tabs } from "../../components/Tabs";
import { useActions } from "../../lib/actions/registry";
import { useParam } from "../../lib/navigation/location";
import { showTab, TABS, type Tab } from "./view";

const IDS = Object.keys(TABS) as Tab[];

/** The open tab puts its buttons beside this, in a `.playbook-actions`. */
export function TabBar() {
  const tab = useParam("playbook", "tab");
  const step = (by: number) => showTab(IDS.at((IDS.indexOf(tab) + by) % IDS.length) ?? tab);
  useActions("Playbook", [
    { keys: ["["], hint: "Switch tab", run: () => step(-1) },
    { keys: ["]"], hint: "Switch tab", run: () => step(1) },
    ...IDS.map((id) => ({ label: `Playbook: ${TABS[id]}`, run: () => showTab(id) })),
  ]);
  return (
    <Tabs
      label="Playbook"
      className="playbook-tabs"
      value={tab}
      tabs={IDS.map((value) => ({ value, label: TABS[value] }))}
      onChange={showTab}
    />
  );
}
