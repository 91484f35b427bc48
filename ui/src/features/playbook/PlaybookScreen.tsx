import { useQuery } from "@tanstack/react-query";
import { commands } from "../../bindings";
import { ErrorState, LoadingState } from "../../components/EmptyState";
import { ContextTab } from "./ContextTab";
import { LibraryTab } from "./library/LibraryTab";
import { useLibraryChanges } from "./library/queries";
import { TabBar } from "./TabBar";
import { ToolsTab } from "./ToolsTab";
import { usePlaybookView } from "./view";
import "./PlaybookScreen.css";

export function PlaybookScreen() {
  const tab = usePlaybookView((view) => view.tab);
  const defaults = useQuery({ queryKey: ["playbookDefaults"], queryFn: commands.playbookDefaults });
  useLibraryChanges();
  if (defaults.error) return <ErrorState title="Could not open the playbook" error={defaults.error} />;
  if (!defaults.data) return <LoadingState>Opening the playbook…</LoadingState>;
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
