import { useMutation } from "@tanstack/react-query";
import { type ClientHistory, commands } from "../../bindings";
import { Button } from "../../components/Button";
import { Problems } from "../../components/imports/ImportProblems";
import { announce, announceFailure } from "../../lib/announce";
import { confirm } from "../../lib/confirm";
import { queryClient } from "../../lib/data/client";
import { dataOf } from "../../lib/data/ipc";
import { useAppInfo } from "../../lib/data/queries";
import { shortenHome } from "../../lib/format/paths";
import { countOf, formatCount } from "../../lib/format/quantities";
import { chooseHistoryFolder, startImport, useImportFlow } from "../../lib/imports/state";
import { setParams } from "../../lib/navigation/location";

function Imported({ sessions, turns, mcpCalls, wireCalls, unreadableLines }: ClientHistory) {
  return (
    <p className="import-counts small muted">
      Imported {countOf(sessions, "session")}, {countOf(turns, "turn")} and {countOf(mcpCalls, "MCP call")}.
      {wireCalls > 0 && ` Scry also recorded ${formatCount(wireCalls)} of them.`}
      {unreadableLines > 0 && ` ${countOf(unreadableLines, "line")} could not be read.`}
    </p>
  );
}

/** One client's history in Settings. */
export function ClientRow({ history }: { history: ClientHistory }) {
  const { client, name, found, following, defaultDir } = history;
  const home = useAppInfo().data?.homeDir;
  const stop = useMutation({
    mutationFn: (forget: boolean) => dataOf(commands.stopImport(client, forget)),
    onSuccess(_, forgot) {
      useImportFlow.setState({ awaited: null, refusal: null });
      if (forgot) {
        // Agents would otherwise open on what it last read, and choose a turn that has gone.
        queryClient.removeQueries({ type: "inactive" });
        setParams("agents", { turn: null });
      }
      announce(
        forgot ? `Erased all that came from ${name}’s history` : `${name}’s history is no longer read`,
      );
    },
    onError: announceFailure(`stop reading ${name}’s history`),
  });
  async function forget() {
    const lost = `${countOf(history.turns, "turn")} and the ${countOf(history.mcpCalls - history.wireCalls, "call")}`;
    const body = `This stops reading, and erases ${lost} that Scry did not record. Recorded calls stay, without their agents. ${name}’s own files are not touched.`;
    if (await confirm({ title: `Forget ${name}’s history?`, body, action: "Erase from Scry" }))
      stop.mutate(true);
  }
  const on = following.length > 0;
  const stored = history.files > 0 || history.turns > 0;
  const folders = (on ? following : [defaultDir ?? "its usual folder"]).map((dir) => shortenHome(dir, home));

  return (
    <li className="import-client" aria-label={name} aria-busy={stop.isPending}>
      <div>
        <h3>{name}</h3>
        <p className="small muted">
          {on ? "Following" : found ? "Found in" : "Nothing in"} <code>{folders.join(", ")}</code>
        </p>
        {(on || stored) && <Imported {...history} />}
      </div>
      <div className="import-buttons">
        {stored && (
          <Button disabled={stop.isPending} onClick={forget}>
            {stop.isPending && stop.variables ? "Erasing…" : "Forget…"}
          </Button>
        )}
        <Button onClick={() => chooseHistoryFolder(history)}>
          {on ? "Add a folder…" : "Choose a folder…"}
        </Button>
        {on && (
          <Button
            disabled={stop.isPending}
            data-tooltip="What was imported stays"
            onClick={() => stop.mutate(false)}
          >
            Turn off
          </Button>
        )}
        {!on && found && (
          <Button disabled={stop.isPending} onClick={() => startImport(client)}>
            Import
          </Button>
        )}
      </div>
      <Problems problems={history.problems} />
    </li>
  );
}
