import { useQuery } from "@tanstack/react-query";
import { ChevronRight } from "lucide-react";
import { type BuiltInServer, commands } from "../../../bindings";
import { Loaded } from "../../../components/Loaded";
import { Setting } from "../../../components/Setting";
import { keys } from "../../../lib/data/keys";
import { countOf } from "../../../lib/format/quantities";
import { AddToClient } from "./AddToClient";
import "./BuiltInServers.css";

export function BuiltInServers() {
  const query = useQuery({ queryKey: keys.manual("builtInServers"), queryFn: commands.builtInServers });
  return (
    <Loaded query={query} what="the built-in servers">
      {(servers) => <Listing servers={servers} />}
    </Loaded>
  );
}

function Listing({ servers }: { servers: BuiltInServer[] }) {
  const [first] = servers;
  return (
    <>
      <Setting title="Built-in servers" about="MCP servers that Scry offers to your agents, and their tools.">
        {servers.map((server) => (
          <Server key={server.name} server={server} />
        ))}
      </Setting>
      <Setting
        title="Add to a client"
        about="Scry backs the config up first. `scry unwrap --all` removes these entries."
      >
        {first && <AddToClient names={servers.map((server) => server.name)} first={first.name} />}
      </Setting>
    </>
  );
}

function Server({ server }: { server: BuiltInServer }) {
  return (
    <details className="built-in" aria-label={server.name}>
      <summary>
        <ChevronRight />
        <strong>{server.name}</strong>
        <span className="muted">{server.about}</span>
        <span className="muted small number">{countOf(server.tools.length, "tool")}</span>
      </summary>
      <dl>
        {server.tools.map((tool) => (
          <div key={tool.name}>
            <dt className="mono">{tool.name}</dt>
            <dd className="muted small">{tool.description}</dd>
            <dd className="muted small">{tool.readOnly ? "Reads" : "Writes"}</dd>
          </div>
        ))}
      </dl>
    </details>
  );
}
