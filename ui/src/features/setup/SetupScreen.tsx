import { FolderInput } from "lucide-react";
import type { ReactNode } from "react";
import { Button } from "../../components/Button";
import { EmptyState } from "../../components/EmptyState";
import { NotLoaded } from "../../components/Loaded";
import { SectionHead } from "../../components/SectionHead";
import { SplitPane } from "../../components/SplitPane";
import { useActions } from "../../lib/actions/registry";
import { useAppInfo, useRecordingState } from "../../lib/data/queries";
import { countOf } from "../../lib/format/quantities";
import { useImportState } from "../../lib/imports/state";
import { useProject } from "../../lib/navigation/scope";
import { ChangePane } from "./ChangePane";
import { ChangeBanners, useChanges } from "./Changes";
import { ConfigList } from "./ConfigList";
import { rowsOf } from "./choices";
import { pickFile, useAddedFiles, useDrop } from "./sources";
import { GameRow, Welcome } from "./states";
import { useSetup } from "./useSetup";
import "./SetupScreen.css";

export function SetupScreen({ importRow }: { importRow: ReactNode }) {
  const project = useProject();
  const added = useAddedFiles();
  const hovering = useDrop();
  return (
    <div className="setup">
      <header className="setup-intro">
        <h1>Record the calls your agents make</h1>
        <p>
          Wrapping puts a relay in front of each MCP server. It alters no message unless you add a rule, and
          what it records stays on this machine.
        </p>
      </header>
      <Configs key={[project, ...added].join("\n")} project={project} added={added} importRow={importRow} />
      {hovering && (
        <div className="setup-drop">
          <EmptyState icon={FolderInput} title="Drop a folder or a config file">
            Nothing is written until you say so.
          </EmptyState>
        </div>
      )}
    </div>
  );
}

interface ConfigsProps {
  project: string | null;
  added: string[];
  importRow: ReactNode;
}

function Configs({ project, added, importRow }: ConfigsProps) {
  const home = useAppInfo().data?.homeDir ?? null;
  const setup = useSetup(project, added);
  const [recording, changed, history] = [useRecordingState(), useChanges(project), useImportState()];
  const isFirstRun = recording.data?.calls === 0;
  const changes = changed.data ?? [];
  useActions("Setup", [
    { label: "Unwrap everything…", run: setup.unwrapEverything },
    { label: "Add a config file…", keys: ["a"], hint: "Add a file", run: pickFile },
    { label: "Read the configs again", keys: ["r"], run: setup.reread },
  ]);

  const { error, data } = setup.query;
  // Each of these adds a row, which would push the others aside if it came later.
  if (error || !data || recording.isPending || changed.isPending || history.isPending)
    return <NotLoaded query={{ error, refetch: setup.reread }} what="the configs" />;
  const found = setup.plans.filter((plan) => plan.problem?.code !== "not_found");
  if (found.length === 0 && !setup.done && !setup.everything && !setup.query.isPlaceholderData) {
    return (
      <>
        <Welcome folder={project} />
        {importRow}
        {isFirstRun && <GameRow />}
      </>
    );
  }

  const rows = rowsOf(found);
  const selected = `${rows.filter((row) => row.picked).length} of ${rows.length} selected`;
  const list = (
    <section className="setup-configs" aria-label="Configs">
      <SectionHead
        title={setup.everything ? "Unwrap everything" : `Found ${countOf(found.length, "config")}`}
        note={rows.some((row) => row.offer) ? selected : undefined}
      >
        <Button variant="link" onClick={pickFile}>
          Add a file…
        </Button>
      </SectionHead>
      <ConfigList setup={setup} changes={changes} home={home} />
      <div className="setup-hint small muted">
        <p className="truncate">Or drop a file or folder.</p>
        {!setup.everything && (
          <Button variant="link" onClick={setup.unwrapEverything}>
            Unwrap everything…
          </Button>
        )}
      </div>
      {importRow}
      {isFirstRun && <GameRow />}
    </section>
  );
  return (
    <>
      <ChangeBanners changes={changes} setup={setup} />
      <div className="setup-panes">
        <SplitPane
          id="setup.configs"
          label="Resize the configs"
          side={list}
          sideAt="left"
          size="36%"
          min={344}
          minMain={360}
        >
          <ChangePane setup={setup} home={home} />
        </SplitPane>
      </div>
    </>
  );
}
