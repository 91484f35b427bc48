import { useQuery } from "@tanstack/react-query";
import { commands } from "../../bindings";
import { NotLoaded } from "../../components/Loaded";
import { keys } from "../../lib/data/keys";
import { useParam } from "../../lib/navigation/location";
import { ContextTab } from "./ContextTab";
import { LibraryTab } from "./library/LibraryTab";
import { TabBar } from "./TabBar";
import { ToolsTab } from "./ToolsTab";
import "./PlaybookScreen.css";

export function PlaybookScreen() {
  const tab = useParam("playbook", "tab");
  const defaults = useQuery({
    queryKey: keys.manual("playbookDefaults"),
    queryFn: commands.playbookDefaults,
  });
  if (!defaults.data) return <NotLoaded query={defaults} what="the playbook" />;
  return (
    <div className="playbook">
      <TabBar />
      {tab === "tools" && <ToolsTab defaults={defaults.data} />}
      {(tab === "content" || tab === "prompts") && (
        <ContextTab key={tab} subject={tab} defaults={defaults.data} />
      )}
      {tab === "library" && <LibraryTab />}
    </div>
  );
}
