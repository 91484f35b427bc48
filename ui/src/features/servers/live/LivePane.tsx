import { Radio, TriangleAlert } from "lucide-react";
import type { LiveServer } from "../../../bindings";
import { EmptyState } from "../../../components/EmptyState";
import { NotLoaded } from "../../../components/Loaded";
import { SectionHead } from "../../../components/SectionHead";
import { ServerName, useServerColour } from "../../../components/ServerName";
import { useActions } from "../../../lib/actions/registry";
import { countOf, formatBytes, formatDuration } from "../../../lib/format/quantities";
import { openScreen, setParams, useParam } from "../../../lib/navigation/location";
import { useFirstOrder } from "../../../lib/useFirstOrder";
import { RestartLink } from "./LiveBar";
import { formatIdle, memoryOf, useLiveServers } from "./live";
import "../checks/panels.css";
import "./live.css";

function totalOf(servers: LiveServer[]) {
  const memory = memoryOf(servers);
  return `${servers.length} live${memory === null ? "" : ` · ${formatBytes(memory)}`}`;
}

/** The foot of the list of servers, which leads to the pane. */
export function LiveTotal() {
  const isOpen = useParam("servers", "pane") === "live";
  const { data = [] } = useLiveServers();
  const open = () => setParams("servers", { pane: "live" }, { push: true });
  useActions("Servers", [{ label: "Show the live servers", keys: ["l"], run: open }]);
  return (
    <button
      type="button"
      className="live-total"
      aria-pressed={isOpen}
      data-tooltip="What each costs (L)"
      onClick={open}
    >
      <Radio />
      {totalOf(data)}
      {data.some(({ olderCode }) => olderCode) && (
        <span className="push-right">
          <TriangleAlert className="tone-warn" /> older code
        </span>
      )}
    </button>
  );
}

function Row({ live }: { live: LiveServer }) {
  const { connectionId, server, project, client, memoryBytes, processes, startupMs, idleMs, olderCode } =
    live;
  const colourOf = useServerColour();
  const open = () =>
    openScreen("servers", { server, serverProject: project, tab: "connections", connection: connectionId });
  return (
    <>
      <tr>
        <th>
          <button type="button" onClick={open}>
            <ServerName name={server} colour={colourOf(server)} />
          </button>
        </th>
        <td data-tooltip={client ?? undefined}>{client}</td>
        <td className="number" data-tooltip={processes > 1 ? `In ${processes} processes` : undefined}>
          {formatBytes(memoryBytes)}
        </td>
        <td className="number">{formatDuration(startupMs)}</td>
        <td className="number">{formatIdle(idleMs)}</td>
      </tr>
      {olderCode && (
        <tr className="live-older">
          <td colSpan={5}>
            <TriangleAlert className="tone-warn" /> It runs older code than is on disk.{" "}
            <RestartLink server={server} />
          </td>
        </tr>
      )}
    </>
  );
}

export function LivePane() {
  const query = useLiveServers();
  const largestFirst = query.data?.toSorted((a, b) => (b.memoryBytes ?? 0) - (a.memoryBytes ?? 0));
  const servers = useFirstOrder(largestFirst ?? [], ({ connectionId }) => connectionId);
  useActions("Live servers", [
    { keys: ["esc"], hint: "Close", run: () => setParams("servers", { pane: "server" }) },
  ]);
  if (query.error || !query.data) return <NotLoaded query={query} what="the live servers" />;
  if (servers.length === 0) {
    return (
      <EmptyState icon={Radio} title="No server is live">
        When a client starts a wrapped server, its memory, start-up time and idle time are shown here.
      </EmptyState>
    );
  }
  const memory = memoryOf(servers);
  return (
    <section className="server-detail server-form" aria-label="Live servers">
      <SectionHead
        title="Live servers"
        note={`${countOf(servers.length, "connection")}${memory === null ? "" : `, with ${formatBytes(memory)} resident`}`}
      />
      <table className="cost-table live-table">
        <thead>
          <tr>
            <th>Server</th>
            <th>Client</th>
            <th className="number">Memory</th>
            <th className="number">Start-up</th>
            <th className="number">Idle</th>
          </tr>
        </thead>
        <tbody>
          {servers.map((live) => (
            <Row key={live.connectionId} live={live} />
          ))}
        </tbody>
      </table>
    </section>
  );
}
