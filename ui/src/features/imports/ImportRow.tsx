import { History } from "lucide-react";
import { Button } from "../../components/Button";
import { Refusal, UnreadFolders } from "../../components/imports/ImportOffer";
import { countOf } from "../../lib/format/quantities";
import { namesOf, showImportSetting, startImport, useImportState, useUnread } from "../../lib/imports/state";
import { goTo } from "../../lib/navigation/location";

/** Setup's way to charts that edits no config. */
export function ImportRow() {
  const state = useImportState().data;
  const unread = useUnread();
  if (!state) return null;
  const followed = state.clients.filter(({ following }) => following.length > 0);
  const { title, detail, action } =
    unread.length > 0
      ? {
          title: `Import the history of ${namesOf(unread)}`,
          detail: (
            <>
              Reads prompts, tool calls and tokens from <UnreadFolders />, now and as they come.
            </>
          ),
          action: <Button onClick={() => startImport()}>Import</Button>,
        }
      : followed.length > 0
        ? {
            title: `Following the history of ${namesOf(followed)}`,
            detail: `${countOf(state.sessions, "session")}, with ${countOf(state.mcpCalls, "MCP call")}`,
            action: <Button onClick={() => goTo("agents")}>Open Agents</Button>,
          }
        : {
            title: "No history found",
            detail: `Scry looked in the usual folders of ${namesOf(state.clients)}.`,
            action: <Button onClick={showImportSetting}>Choose a folder…</Button>,
          };
  return (
    <section className="import-row" aria-label="History">
      <History />
      <div>
        <strong>{title}</strong>
        <p className="small muted">{detail}</p>
        <Refusal />
      </div>
      {action}
    </section>
  );
}
