import { CircleAlert, CircleCheck, FileSearch, FolderOpen, ListChecks } from "lucide-react";
import type { ReactNode } from "react";
import { useActions } from "../actions/registry";
import type { FilePlan } from "../bindings";
import { Banner } from "../components/Banner";
import { Button } from "../components/Button";
import { EmptyState } from "../components/EmptyState";
import { baseName, shortenHome } from "../format/paths";
import { chooseFolder } from "../shell/folders";
import { goTo } from "../shell/workspace";
import { rowsOf } from "./choices";
import { pickFile } from "./sources";
import type { Done, Setup } from "./useSetup";

export function Welcome({ folder }: { folder: string | null }) {
  return (
    <EmptyState
      icon={folder ? FileSearch : FolderOpen}
      title={folder ? `${baseName(folder)} has no .mcp.json` : "Choose a project"}
      actions={
        <>
          <Button onClick={pickFile}>Add a file…</Button>
          <Button variant="filled" chord="mod+o" onClick={chooseFolder}>
            Choose a folder…
          </Button>
        </>
      }
    >
      Drop a folder that has a .mcp.json here, or any config file with an “mcpServers” object. Scry shows its
      servers and the exact change before it writes anything.
    </EmptyState>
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
              <Button variant="filled" chord="t" onClick={openTraffic}>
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
  if (failed) return <Problem plan={failed} setup={setup} home={home} />;
  if (rows.some((row) => row.offer)) {
    return (
      <EmptyState icon={ListChecks} title="No server is selected">
        Tick the servers to {setup.action}, and the change appears here.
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
        ? "No server here is wrapped."
        : "Scry wraps servers that start with a command, and none of those is left here."}
    </EmptyState>
  );
}

function Problem({ plan, setup, home }: { plan: FilePlan; setup: Setup; home: string | null }) {
  const { problem, request } = plan;
  const file = shortenHome(request.file, home);
  return (
    <EmptyState
      role="alert"
      icon={CircleAlert}
      title={problem?.syntax ? `${baseName(file)} is not valid JSON` : `Could not use ${baseName(file)}`}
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
