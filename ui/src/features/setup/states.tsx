import {
  CircleAlert,
  CircleCheck,
  FileSearch,
  FolderOpen,
  GitBranch,
  ListChecks,
  Swords,
} from "lucide-react";
import type { ReactNode } from "react";
import type { FilePlan } from "../../bindings";
import { Banner } from "../../components/Banner";
import { Button } from "../../components/Button";
import { EmptyState } from "../../components/EmptyState";
import { useActions } from "../../lib/actions/registry";
import { chooseFolder } from "../../lib/folders";
import { baseName, shortenHome } from "../../lib/format/paths";
import { goTo } from "../../lib/navigation/location";
import { rowsOf } from "./choices";
import type { Done } from "./plans";
import { pickFile } from "./sources";
import type { Setup } from "./useSetup";

export function Welcome({ folder }: { folder: string | null }) {
  return (
    <EmptyState
      icon={folder ? FileSearch : FolderOpen}
      title={folder ? `No servers found for ${baseName(folder)}` : "Choose a project"}
      actions={
        <>
          <Button onClick={pickFile}>Add a file…</Button>
          <Button variant="filled" chord="mod+o" onClick={chooseFolder}>
            Open a folder…
          </Button>
        </>
      }
    >
      None of your clients has a config with MCP servers{folder && ", and neither has this folder"}. Drop a
      project folder or a config file here. Scry shows the exact change before it writes anything.
    </EmptyState>
  );
}

/** A way to see traffic for someone who is not ready to edit a config. */
export function GameRow() {
  return (
    <section className="import-row setup-game" aria-label="The built-in game">
      <Swords />
      <div>
        <strong>Try it with the built-in game</strong>
        <p className="small muted">See live traffic without touching a config</p>
      </div>
      <Button onClick={() => goTo("game")}>Play</Button>
    </section>
  );
}

export function DoneState({ done, home, also }: { done: Done; home: string | null; also: ReactNode }) {
  const wrapped = done.action === "wrap";
  const openTraffic = () => goTo("traffic");
  useActions("Setup", [{ keys: ["t"], hint: "Open Traffic", run: openTraffic, disabled: !wrapped }]);
  return (
    <>
      {done.warnings.map((warning) => (
        <Banner key={warning} tone="warn">
          {warning}
        </Banner>
      ))}
      <EmptyState
        icon={CircleCheck}
        title={done.title}
        actions={
          <>
            {also}
            {wrapped && (
              <Button once variant="filled" chord="t" onClick={openTraffic}>
                Open Traffic
              </Button>
            )}
          </>
        }
      >
        {done.restarts.join(". ")} to {wrapped ? "start" : "stop"} recording.
        {wrapped && " Its calls then appear in Traffic, and are recorded while Scry is closed too."}
      </EmptyState>
      {done.backups.map((backup) => (
        <p key={backup} className="setup-backup small muted">
          Backup: <span className="mono">{shortenHome(backup, home)}</span>
        </p>
      ))}
    </>
  );
}

/** Fills the diff's place when there is no diff, with the reason. */
export function NoChange({ setup, home }: { setup: Setup; home: string | null }) {
  const rows = rowsOf(setup.plans);
  const failed = setup.plans.find((plan) => plan.problem && plan.problem.code !== "not_found");
  if (failed && (failed === setup.plans[0] || !rows.some((row) => row.offer)))
    return <Problem plan={failed} setup={setup} home={home} />;
  if (rows.some((row) => row.offer)) {
    return (
      <EmptyState icon={ListChecks} title="No server is selected">
        Select the servers to {setup.action}, and the change appears here.
      </EmptyState>
    );
  }
  if (rows.some((row) => row.needsShared)) {
    return (
      <EmptyState icon={GitBranch} title="Git tracks what is left">
        An edit would reach your teammates with your next commit. Choose “Edit it anyway” on a file to see the
        change.
      </EmptyState>
    );
  }
  return (
    <EmptyState
      icon={ListChecks}
      title={`Nothing to ${setup.action}`}
      actions={<Button onClick={pickFile}>Add a file…</Button>}
    >
      {setup.action === "unwrap"
        ? `No server ${setup.everything ? "in any config that Scry edits" : "here"} is wrapped.`
        : "Every server that Scry can wrap here is wrapped."}
    </EmptyState>
  );
}

function formatOf(file: string): string {
  if (/\.toml$/i.test(file)) return "TOML";
  return /\.(ya?ml|md)$/i.test(file) ? "YAML" : "JSON";
}

function Problem({ plan, setup, home }: { plan: FilePlan; setup: Setup; home: string | null }) {
  const { problem, request } = plan;
  const file = shortenHome(request.file, home);
  return (
    <EmptyState
      role="alert"
      icon={CircleAlert}
      title={
        problem?.syntax
          ? `${baseName(file)} is not valid ${formatOf(file)}`
          : `Could not use ${baseName(file)}`
      }
      actions={
        <>
          {problem?.code === "no_local_scope" && (
            <Button onClick={() => setup.setMode(plan, "shared")}>Edit {baseName(file)} instead</Button>
          )}
          <Button chord="r" onClick={setup.reread}>
            Check again
          </Button>
        </>
      }
    >
      {problem?.syntax
        ? `Line ${problem.syntax.line}, column ${problem.syntax.column}: ${problem.syntax.problem}.\nScry has left ${file} alone. Correct it in your editor, then check again.`
        : problem?.message}
    </EmptyState>
  );
}
