import { Play, RotateCw, Square, Trash2 } from "lucide-react";
import { useId } from "react";
import { commands, type ServerEntry } from "../../bindings";
import { Banner } from "../../components/Banner";
import { Button, IconButton } from "../../components/Button";
import { Checkbox } from "../../components/Checkbox";
import { Prose } from "../../components/Prose";
import { ServerName, useServerColour } from "../../components/ServerName";
import { Tabs } from "../../components/Tabs";
import { StartProblems } from "../../components/workbench/StartProblems";
import { useActions } from "../../lib/actions/registry";
import { announceFailure } from "../../lib/announce";
import { dataOf } from "../../lib/data/ipc";
import { useAppInfo } from "../../lib/data/queries";
import { baseName, shortenHome } from "../../lib/format/paths";
import { useParam } from "../../lib/navigation/location";
import {
  askForValuesAgain,
  refreshListing,
  restartAndRepeat,
  startServer,
  stopServer,
  useServerStatus,
  watchFiles,
} from "../../lib/workbench/control";
import type { ServerRow } from "../../lib/workbench/queries";
import { showTab, useWorkbench } from "../../lib/workbench/state";
import { ServerState } from "./ServerState";
import { TABS } from "./tabs";

function Controls({ row: { key, entry }, command }: { row: ServerRow; command: string }) {
  const isRemote = entry?.headers != null;
  const isAdded = entry?.config === null;
  const bench = useServerStatus(key);
  const { last, hasValues } = useWorkbench(key);
  const watchId = useId();
  const phase = bench?.phase.is ?? "stopped";
  const isUp = phase === "running" || phase === "starting";
  const watching = bench?.watching ?? false;
  const toggle = () => (isUp ? stopServer(key) : void startServer(key, command));
  const repeat = () => void restartAndRepeat(key, command);
  const askAgain = () => void askForValuesAgain(key, command);
  const remove = () =>
    dataOf(commands.removeServer(key)).then(refreshListing, announceFailure(`remove ${key.name}`));
  const restart = () => void startServer(key, command);
  useActions("Server", [
    {
      label: `${isUp ? "Stop" : "Start"} ${key.name}`,
      keys: ["s"],
      hint: isUp ? "Stop" : "Start",
      run: toggle,
    },
    {
      label: "Restart",
      keys: last ? ["shift+r"] : ["mod+r", "shift+r"],
      hint: last ? undefined : "Restart",
      run: restart,
      disabled: phase === "stopped",
    },
    {
      label: "Restart and repeat",
      keys: ["mod+r"],
      hint: "Restart and repeat",
      run: repeat,
      disabled: !last,
    },
    {
      label: watching ? "Stop watching files" : "Restart and repeat when files change",
      keys: ["w"],
      run: () => watchFiles(key, !watching),
      disabled: phase === "stopped" || isRemote,
    },
    { label: "Enter the variables again", run: askAgain, disabled: !hasValues },
    { label: `Remove ${key.name}`, run: remove, disabled: !isAdded },
  ]);

  return (
    <div className="server-controls">
      {hasValues && phase === "failed" && <Button onClick={askAgain}>Change values</Button>}
      {phase !== "stopped" && !isRemote && (
        <span
          className="form-row"
          data-tooltip="Restart whenever the server’s code changes, and repeat the last call if it is read-only (W)"
        >
          <Checkbox id={watchId} checked={watching} onChange={(on) => watchFiles(key, on)} />
          <label htmlFor={watchId}>Watch files</label>
        </span>
      )}
      {isUp && (
        <Button once icon={RotateCw} chord={last ? undefined : "mod+r"} onClick={restart}>
          Restart
        </Button>
      )}
      {last && (
        <Button once chord="mod+r" onClick={repeat}>
          Restart and repeat
        </Button>
      )}
      <Button once icon={isUp ? Square : Play} chord="s" onClick={toggle}>
        {isUp ? "Stop" : "Start"}
      </Button>
      {isAdded && <IconButton icon={Trash2} label="Remove from the list" onClick={remove} />}
    </div>
  );
}

function Source({ entry: { key, config, variables, headers } }: { entry: ServerEntry }) {
  const home = useAppInfo().data?.homeDir;
  const facts = [
    config?.scope === "project" ? baseName(config.file) : config && shortenHome(config.file, home),
    config?.disabled && "disabled there",
    headers ? "remote" : key.project && `runs in ${shortenHome(key.project, home)}`,
    variables.length > 0 && `sets ${variables.join(", ")}`,
    headers?.length && `sends ${headers.join(", ")}`,
  ];
  const text = facts.filter(Boolean).join(" · ");
  return (
    <p className="muted small truncate" data-tooltip={text}>
      {text}
    </p>
  );
}

export function ServerDetail({ row }: { row: ServerRow }) {
  const { key, entry, lastRun, failedRun } = row;
  const title = useParam("servers", "tab");
  const colourOf = useServerColour();
  const bench = useServerStatus(key);
  // A server whose entry has gone from its config must still be stoppable.
  const command = entry?.command ?? (bench?.phase.is === "running" ? bench.command : null);
  const current = TABS.find((tab) => tab.title === title) ?? TABS[0];
  const turn = (by: number) =>
    showTab((TABS.at((TABS.indexOf(current) + by) % TABS.length) ?? current).title);
  useActions("Server", [
    { keys: ["["], hint: "Switch tab", run: () => turn(-1) },
    { keys: ["]"], hint: "Switch tab", run: () => turn(1) },
    ...TABS.map(({ title }) => ({ label: `${title} of ${key.name}`, run: () => showTab(title) })),
  ]);

  const props = { server: key.name, project: key.project };
  return (
    <section className="server-detail" aria-label={key.name}>
      <header className="server-head">
        <div className="server-title">
          <h2>
            <ServerName name={key.name} colour={colourOf(key.name)} />
          </h2>
          <ServerState row={row} />
          {command && <Controls row={row} command={command} />}
        </div>
        {command && <code className="server-command">{command}</code>}
        {entry && <Source entry={entry} />}
      </header>
      {entry?.obstacle && (
        <Banner tone="info">
          <Prose text={entry.obstacle} />
        </Banner>
      )}
      <StartProblems
        server={key}
        lastRun={lastRun}
        failedRun={failedRun}
        onValues={(values) => entry?.command && startServer(key, entry.command, { values })}
      />
      <Tabs
        label="About the server"
        value={current.title}
        tabs={TABS.map(({ title, badge: Badge }) => ({
          value: title,
          label: title,
          badge: Badge && <Badge {...props} />,
        }))}
        onChange={showTab}
        panel={{ className: "server-tab" }}
      >
        <current.component {...props} />
      </Tabs>
    </section>
  );
}
