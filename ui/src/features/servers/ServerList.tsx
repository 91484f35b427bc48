import { MessageSquare, Plus } from "lucide-react";
import { Button, IconButton } from "../../components/Button";
import { SectionHead } from "../../components/SectionHead";
import { ServerName, useServerColour } from "../../components/ServerName";
import { baseName } from "../../lib/format/paths";
import { useProject } from "../../lib/navigation/scope";
import type { ServerRow } from "../../lib/workbench/queries";
import { idOf, selectServer } from "../../lib/workbench/state";
import { reveal } from "./reveal";
import { ServerState } from "./ServerState";

interface ServerListProps {
  rows: ServerRow[];
  current: ServerRow | undefined;
  onAdd: () => void;
  onAsk: () => void;
}

function groupOf({ key, entry }: ServerRow, project: string | null): string {
  if (!entry) return "Recorded, in no config";
  if (!entry.config) return "Added by hand";
  if (entry.config.scope === "user") return "Your own";
  if (!["project", "local"].includes(entry.config.scope)) return "Plugins, agents and managed";
  return project || !key.project ? "This project" : baseName(key.project);
}

export function ServerList({ rows, current, onAdd, onAsk }: ServerListProps) {
  const project = useProject();
  const colourOf = useServerColour();
  const groups = rows.map((row) => groupOf(row, project));
  return (
    <section className="server-list" aria-label="Servers">
      <SectionHead title="Servers" note={rows.length}>
        <Button
          variant="ghost"
          icon={MessageSquare}
          data-tooltip="Ask a model that uses these servers (Q)"
          onClick={onAsk}
        >
          Ask
        </Button>
        <IconButton icon={Plus} label="Add server" chord="a" onClick={onAdd} />
      </SectionHead>
      <div className="pick-list">
        {rows.map((row, at) => (
          <div key={idOf(row.key)}>
            {groups[at] !== groups[at - 1] && <h3 className="truncate">{groups[at]}</h3>}
            <button
              type="button"
              className="pick-row"
              aria-current={row === current}
              ref={row === current ? reveal : undefined}
              onClick={() => selectServer(row.key)}
            >
              <ServerName name={row.key.name} colour={colourOf(row.key.name)} />
              <ServerState row={row} />
            </button>
          </div>
        ))}
      </div>
    </section>
  );
}
