import { useQuery } from "@tanstack/react-query";
import { Plus, Server } from "lucide-react";
import { Banner } from "../../components/Banner";
import { Button } from "../../components/Button";
import { EmptyState, ErrorState, LoadingState } from "../../components/EmptyState";
import { useActions } from "../../lib/actions/registry";
import { chooseFolder } from "../../lib/folders";
import { setParams, useParams } from "../../lib/navigation/location";
import { useProject } from "../../lib/navigation/scope";
import { listingQuery, rowsOf, useLatestRuns } from "../../lib/workbench/queries";
import { idOf, selectServer } from "../../lib/workbench/state";
import { AddServer } from "./AddServer";
import { AskPane } from "./ask/AskPane";
import { openAsk } from "./ask/chat";
import { ServerDetail } from "./ServerDetail";
import { ServerList } from "./ServerList";
import "./ServersScreen.css";

const add = () => setParams("servers", { pane: "add" });

function NoServers() {
  const actions = (
    <>
      <Button variant="filled" icon={Plus} chord="a" onClick={add}>
        Add server
      </Button>
      <Button onClick={chooseFolder}>Open a folder</Button>
    </>
  );
  return (
    <EmptyState icon={Server} title="No servers yet" actions={actions}>
      Open a project that has a .mcp.json, or add a server by its command or URL.
    </EmptyState>
  );
}

export function ServersScreen() {
  const project = useProject();
  const { server, serverProject, pane } = useParams("servers");
  const selected = server === null ? null : { name: server, project: serverProject };
  const [adding, asking] = [pane === "add", pane === "ask"];
  const listing = useQuery(listingQuery(project));
  const runs = useLatestRuns(project);

  const rows = rowsOf(listing.data?.servers ?? [], runs.data ?? [], project);
  const current =
    rows.find(({ key }) => selected && idOf(key) === idOf(selected)) ??
    rows.find(({ key }) => key.name === selected?.name) ??
    rows[0];
  function step(by: number) {
    const next = current && rows[rows.indexOf(current) + by];
    if (next) selectServer(next.key);
  }
  const ask = () => openAsk(current?.entry?.command ? idOf(current.key) : undefined);
  useActions("Servers", [
    { keys: ["down", "shift+j"], hint: "Server", run: () => step(1), disabled: rows.length < 2 },
    { keys: ["up", "shift+k"], hint: "Server", run: () => step(-1), disabled: rows.length < 2 },
    { label: "Add server", keys: ["a"], run: add },
    { label: "Ask a model", keys: ["q"], hint: "Ask", run: ask, disabled: asking },
    ...rows.map(({ key }) => ({ label: `Show ${key.name}`, run: () => selectServer(key) })),
  ]);

  if (listing.error) {
    return <ErrorState title="Could not read the configs" error={listing.error} onRetry={listing.refetch} />;
  }
  if (!listing.data || runs.isPending) return <LoadingState>Reading the configs…</LoadingState>;
  return (
    <>
      {listing.data.problems.map((problem) => (
        <Banner key={problem} tone="warn">
          {problem}
        </Banner>
      ))}
      <div className="servers">
        {(rows.length > 0 || asking) && (
          <ServerList rows={rows} current={adding || asking ? undefined : current} onAdd={add} onAsk={ask} />
        )}
        {asking && <AskPane rows={rows} />}
        {adding && <AddServer project={project} />}
        {!adding &&
          !asking &&
          (current ? <ServerDetail key={idOf(current.key)} row={current} /> : <NoServers />)}
      </div>
    </>
  );
}
