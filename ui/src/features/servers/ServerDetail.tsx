import { Play, Plus, RotateCw, Square, Trash2 } from "lucide-react";
import { useId } from "react";
import { commands } from "../../bindings";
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
import { countOf } from "../../lib/format/quantities";
import { showCalls } from "../../lib/navigation/links";
import { setParams, useParam } from "../../lib/navigation/location";
import { useProject } from "../../lib/navigation/scope";
import { startRule } from "../../lib/rules/drafts";
import {
  askForValuesAgain,
  refreshListing,
  restartAndRepeat,
  startServer,
  stopServer,
  useServerStatus,
  watchFiles,
} from "../../lib/workbench/control";
import { showTab, useWorkbench } from "../../lib/workbench/state";
import { useAddingAs } from "./AddServer";
import { LiveBar } from "./live/LiveBar";
import type { ServerRow } from "./rows";
import { ServerState } from "./ServerState";
import { tabsOf } from "./tabs";

function Controls({ row: { key, entry }, command }: { row: ServerRow; command: string }) {
  const isRemote = entry?.headers != null;
  const isAdded = entry?.config === null;
  const bench = useServerStatus(key);
  const { hasValues } = useWorkbench(key);
  const last = bench?.last;
  const watchId = useId();
  const phase = bench?.phase.is ?? "stopped";
  const isUp = phase === "running" || phase === "starting";
  const watching = bench?.watching ?? false;
  const toggle = () => (isUp ? stopServer(key) : void startServer(key, command));
  const repeat = () => void restartAndRepeat(key, command);
  const askAgain = () => void askForValuesAgain(key, command);
  const remove = () =>
    dataOf(commands.removeServer(key))
      .then(refreshListing)
      .then(() => setParams("servers", { server: null }), announceFailure(`remove ${key.name}`));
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
      {hasValues && phase === "failed" && (
        <Button once onClick={askAgain}>
          Change values
        </Button>
      )}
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
      {isAdded && <IconButton once icon={Trash2} label="Remove from the list" onClick={remove} />}
    </div>
  );
}

function sourceOf({ key, entry, lastRun }: ServerRow, home: string | null | undefined): string {
  if (!entry) return `${lastRun ? "Recorded" : "From transcripts"}, and in no config`;
  const { config, variables, headers } = entry;
  const facts = [
    config
      ? config.scope === "project"
        ? baseName(config.file)
        : shortenHome(config.file, home)
      : "Added by hand",
    config?.disabled && "disabled there",
    headers ? "remote" : key.project && `runs in ${shortenHome(key.project, home)}`,
    variables.length > 0 && `sets ${variables.join(", ")}`,
    headers?.length && `sends ${headers.join(", ")}`,
  ];
  return facts.filter(Boolean).join(" · ");
}

function Facts({ row }: { row: ServerRow }) {
  const source = sourceOf(row, useAppInfo().data?.homeDir);
  const project = useProject();
  const { key, figures } = row;
  const link = (label: string, filter: string) => (
    <Button
      variant="link"
      data-tooltip="Show them in Traffic"
      onClick={() => showCalls(filter, {}, project || !key.project ? {} : { project: key.project })}
    >
      {label}
    </Button>
  );
  return (
    <p className="server-facts">
      <span className="muted truncate" data-tooltip={source}>
        {source}
      </span>
      <span className="push-right" />
      {!!figures?.errors && link(countOf(figures.errors, "error"), `${figures.query} status:error`)}
      {figures && link(countOf(figures.calls, "call"), figures.query)}
    </p>
  );
}

export function ServerDetail({ row }: { row: ServerRow }) {
  const { key, entry, lastRun, failedRun } = row;
  const tab = useParam("servers", "tab");
  const colourOf = useServerColour();
  const bench = useServerStatus(key);
  // A server whose entry has gone from its config must still be stoppable.
  const command = entry?.command ?? (bench?.phase.is === "running" ? bench.command : null);
  const tabs = tabsOf(command !== null);
  const current = tabs.find(({ value }) => value === tab) ?? tabs[0];
  const turn = (by: number) =>
    showTab((tabs.at((tabs.indexOf(current) + by) % tabs.length) ?? current).value);
  const add = useAddingAs(key.name);
  useActions("Server", [
    { keys: ["["], hint: "Switch tab", run: () => turn(-1) },
    { keys: ["]"], hint: "Switch tab", run: () => turn(1) },
    { label: `New rule for ${key.name}`, run: () => startRule({ server: key.name }) },
    ...tabs.map(({ value, label }) => ({ label: `${label} of ${key.name}`, run: () => showTab(value) })),
  ]);

  const props = { server: key.name, project: key.project, command, isRemote: entry?.headers != null };
  return (
    <section className="server-detail" aria-label={key.name}>
      <header className="server-head">
        <div className="server-title">
          <h2>
            <ServerName name={key.name} colour={colourOf(key.name)} />
          </h2>
          <ServerState row={row} />
          {command && <Controls row={row} command={command} />}
          {!command && !entry && (
            <Button
              className="push-right"
              icon={Plus}
              data-tooltip="To call it by hand, give its command or URL. Scry runs none from a recording"
              onClick={add}
            >
              Add to the workbench
            </Button>
          )}
        </div>
        {command && <code className="server-command">{command}</code>}
        <Facts row={row} />
      </header>
      {(lastRun || entry?.config?.wrapped) && <LiveBar server={key} isGivenUp={!!failedRun?.gaveUpAfter} />}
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
        value={current.value}
        tabs={tabs.map(({ value, label, badge: Badge }) => ({
          value,
          label,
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
