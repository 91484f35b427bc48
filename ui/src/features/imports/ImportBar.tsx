import { useEffect } from "react";
import { commands, type ImportStatus } from "../../bindings";
import { Banner } from "../../components/Banner";
import { useActions } from "../../lib/actions/registry";
import { announce, announceFailure } from "../../lib/announce";
import { countOf, formatBytes } from "../../lib/format/quantities";
import { fitHistory } from "../../lib/imports/fit";
import { showImportSetting, useImportFlow, useImportProgress, useImportState } from "../../lib/imports/state";
import { goTo, setScope, useLocation } from "../../lib/navigation/location";
import { currentScope, resume } from "../../lib/navigation/scope";
import "../../components/imports/imports.css";

/** History is older than the usual range and may be in other projects, so the view moves to where it is. */
async function showHistory({ sessions, mcpCalls }: ImportStatus) {
  const finished = (await commands.importProgress()) === null;
  const fit = await fitHistory(currentScope().project);
  const { awaited } = useImportFlow.getState();
  const {
    scope: { project, since },
    screen,
  } = useLocation.getState();
  if (!fit || !awaited) return;
  // The project's own history may still be to come, so it is left only at the end.
  if (project === awaited.project && since === awaited.since && (finished || fit.project === project)) {
    const view = { project: fit.project, since: fit.since };
    setScope(view, { push: false });
    resume();
    useImportFlow.setState({ awaited: view });
  }
  if (!finished) return;
  useImportFlow.setState({ awaited: null });
  if (screen === "overview" && !fit.hasCalls) goTo("agents");
  announce(`Imported ${countOf(sessions, "session")} with ${countOf(mcpCalls, "MCP call")}`);
}

/** Shows an import's progress above any screen. */
export function ImportBar() {
  const progress = useImportProgress();
  const awaited = useImportFlow((flow) => flow.awaited !== null);
  const { data: state, dataUpdatedAt } = useImportState(awaited);
  useActions("History", [{ label: "Import history…", run: showImportSetting }]);

  // Once when the first turns are in, so that the charts grow in view, and once more at the end.
  const stage = !awaited || !state?.turns ? null : progress ? "reading" : dataUpdatedAt;
  // biome-ignore lint/correctness/useExhaustiveDependencies: the counts change with every batch, the stage does not.
  useEffect(() => {
    if (stage !== null && state) showHistory(state).catch(announceFailure("show the imported history"));
  }, [stage]);

  if (!progress) return null;
  return (
    <Banner tone="info">
      <label className="import-progress">
        Importing history
        <progress value={progress.done} max={progress.total} />
        <span className="muted number">
          {formatBytes(progress.done)} of {formatBytes(progress.total)}
        </span>
      </label>
    </Banner>
  );
}
