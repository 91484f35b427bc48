import * as Tabs from "@radix-ui/react-tabs";
import { useActions } from "../../lib/actions/registry";
import { showTab, TABS, type Tab, usePlaybookView } from "./view";

const IDS = Object.keys(TABS) as Tab[];

/** The open tab puts its buttons beside this, in a `.playbook-actions`. */
export function TabBar() {
  const tab = usePlaybookView((view) => view.tab);
  const step = (by: number) => showTab(IDS.at((IDS.indexOf(tab) + by) % IDS.length) ?? tab);
  useActions("Playbook", [
    { keys: ["["], hint: "Switch tab", run: () => step(-1) },
    { keys: ["]"], hint: "Switch tab", run: () => step(1) },
    ...IDS.map((id) => ({ label: `Playbook: ${TABS[id]}`, run: () => showTab(id) })),
  ]);
  return (
    <Tabs.Root className="call-tabs playbook-tabs" value={tab} onValueChange={(id) => showTab(id as Tab)}>
      <Tabs.List aria-label="Playbook">
        {IDS.map((id) => (
          <Tabs.Trigger key={id} value={id} aria-controls={undefined}>
            {TABS[id]}
          </Tabs.Trigger>
        ))}
      </Tabs.List>
    </Tabs.Root>
  );
}
