import { Plus, Server } from "lucide-react";
import { useEffect, useState } from "react";
import { Banner } from "../../components/Banner";
import { Button } from "../../components/Button";
import { EmptyState } from "../../components/EmptyState";
import { NotLoaded } from "../../components/Loaded";
import { SplitPane } from "../../components/SplitPane";
import { useActions } from "../../lib/actions/registry";
import { Stopped } from "../../lib/data/ipc";
import { chooseFolder } from "../../lib/folders";
import { setParams, useParams } from "../../lib/navigation/location";
import { useProject } from "../../lib/navigation/scope";
import { choiceOf, idOf, selectServer } from "../../lib/workbench/state";
import { AddServer } from "./AddServer";
import { AskPane } from "./ask/AskPane";
import { openAsk } from "./ask/chat";
import { LivePane } from "./live/LivePane";
import { hasNamesake, type ServerRow, useServerRows } from "./rows";
import { ServerDetail } from "./ServerDetail";
import { ServerList } from "./ServerList";
import "./ServersScreen.css";

const add = () => setParams("servers", { pane: "add" }, { push: true });

function NoServers() {
  const actions = (
    <>
      <Button variant="filled" icon={Plus} chord="a" onClick={add}>
        Add server
      </Button>
      <Button onClick={chooseFolder}>Open a folder…</Button>
    </>
  );
  return (
    <EmptyState icon={Server} title="No servers yet" actions={actions}>
      Open a project that has a .mcp.json, or add a server by its command or URL.
    </EmptyState>
  );
}

/** No other takes the place of a server that has gone, or a key that was meant for that would start it. */
function useCurrent(rows: ServerRow[]) {
  const project = useProject();
  const { server, serverProject } = useParams("servers");
  const named = rows.filter(({ key }) => key.name === server);
  const chosen = named.find(({ key }) => key.project === serverProject) ?? named[0];
  const here = JSON.stringify([server, project]);
  const [shown, setShown] = useState<string>();
  if (chosen && shown !== here) setShown(here);
  // What was chosen in another project means nothing in this one.
  const isUnchosen = !chosen && (server === null || (serverProject !== project && shown !== here));
  const first = isUnchosen ? rows[0]?.key : undefined;
  const [name, folder = null] = [first?.name, first?.project];
  useEffect(() => {
    if (name !== undefined) setParams("servers", choiceOf({ name, project: folder }));
  }, [name, folder]);
  // A link may know a server only by its name.
  const found = chosen?.key.project;
  useEffect(() => {
    if (found !== undefined && found !== serverProject) setParams("servers", { serverProject: found });
  }, [found, serverProject]);
  return isUnchosen ? rows[0] : chosen;
}

export function ServersScreen() {
  const { server, pane } = useParams("servers");
  const { rows, listing, isPending, storeError } = useServerRows();
  const current = useCurrent(rows);
  function step(by: number) {
    const next = rows[current ? rows.indexOf(current) + by : 0];
    if (next) selectServer(next.key);
  }
  const ask = () => openAsk(current?.entry?.command ? idOf(current.key) : undefined);
  useActions("Servers", [
    { keys: ["down", "shift+j"], hint: "Server", run: () => step(1), disabled: rows.length === 0 },
    { keys: ["up", "shift+k"], hint: "Server", run: () => step(-1), disabled: rows.length === 0 },
    { label: "Add server", keys: ["a"], run: add },
    { label: "Ask a model", keys: ["q"], hint: "Ask", run: ask, disabled: pane === "ask" },
    ...rows.map((row) => ({
      label: `Show ${row.key.name}${row.key.project && hasNamesake(row, rows) ? ` of ${row.key.project}` : ""}`,
      run: () => selectServer(row.key, { push: true }),
    })),
  ]);

  if (listing.error || isPending) return <NotLoaded query={listing} what="the servers" />;

  function detail() {
    if (pane === "ask") return <AskPane rows={rows} />;
    if (pane === "live") return <LivePane />;
    if (pane === "add") return <AddServer />;
    if (current) return <ServerDetail key={idOf(current.key)} row={current} />;
    if (rows.length === 0) return <NoServers />;
    return (
      <EmptyState icon={Server} title="No server is chosen">
        <code>{server}</code> is no longer listed. Choose another on the left.
      </EmptyState>
    );
  }
  const list = (rows.length > 0 || pane === "ask") && (
    <ServerList rows={rows} current={pane === "server" ? current : undefined} onAdd={add} onAsk={ask} />
  );
  return (
    <>
      {listing.data?.problems.map((problem) => (
        <Banner key={problem} tone="warn">
          {problem}
        </Banner>
      ))}
      {storeError && !(storeError instanceof Stopped) && (
        <Banner tone="error">Could not read what was recorded: {storeError.message}</Banner>
      )}
      <SplitPane
        id="servers.list"
        label="Resize the list of servers"
        className="servers"
        side={list}
        sideAt="left"
        size="26%"
        min={256}
        minMain={500}
      >
        {detail()}
      </SplitPane>
    </>
  );
}
