import type { Connection } from "../../bindings";
import {
  commandLine,
  describeState,
  describeTransport,
  isRemote,
  RESTART_CAUSES,
} from "../../lib/connections";
import { useAppInfo } from "../../lib/data/queries";
import { shortenHome } from "../../lib/format/paths";
import { countOf } from "../../lib/format/quantities";
import { formatMoment } from "../../lib/format/times";
import { showCalls } from "../../lib/navigation/links";
import { Button } from "../Button";
import { Facts } from "../Pane";

interface ConnectionFactsProps {
  connection: Connection;
  /** Shows the connection before or after a restart. */
  onOpen?: (id: number) => void;
}

export function ConnectionFacts({ connection, onOpen }: ConnectionFactsProps) {
  const { restartCause, continues, continuedBy, gaveUpAfter } = connection;
  const link = (id: number | null, label: string) =>
    id !== null &&
    onOpen && (
      <Button variant="link" onClick={() => onOpen(id)}>
        {label}
      </Button>
    );
  const home = useAppInfo().data?.homeDir;
  const { id, command, cwd, serverName, serverVersion, protocolVersion, startedAt, endedAt, calls, gaps } =
    connection;
  return (
    <Facts
      title="Connection"
      rows={{
        Server: [serverName, serverVersion].filter(Boolean).join(" "),
        Protocol: protocolVersion && `${protocolVersion} over ${describeTransport(connection.transport)}`,
        Command: !isRemote(connection) && <code>{commandLine(command)}</code>,
        Address: isRemote(connection) && <code>{command.join(" ")}</code>,
        "Last status": connection.httpStatus !== null && `HTTP ${connection.httpStatus}`,
        Folder: cwd && <code>{shortenHome(cwd, home)}</code>,
        Started: formatMoment(startedAt),
        State: describeState(connection) + (endedAt ? `, ${formatMoment(endedAt)}` : ""),
        Restart: restartCause && (
          <>
            Started {RESTART_CAUSES[restartCause]}, under the same client.{" "}
            {link(continues, "Show the one before")}
          </>
        ),
        "Kept alive": gaveUpAfter ? (
          <span className="tone-error">Given up after {countOf(gaveUpAfter, "failure")} in a row</span>
        ) : (
          link(continuedBy, "Show the one that took its place")
        ),
        Calls: calls > 0 && (
          <Button variant="link" onClick={() => showCalls(`connection:${id}`)}>
            {countOf(calls, "call")} on this connection
          </Button>
        ),
        Recording: gaps > 0 && (
          <span className="tone-warn">Missed traffic {gaps === 1 ? "once" : `${gaps} times`}</span>
        ),
      }}
    />
  );
}
