import { History } from "lucide-react";
import { Button } from "../../components/Button";
import { Refusal } from "../../components/imports/ImportOffer";
import { countOf } from "../../lib/format/quantities";
import {
  chooseTranscriptFolder,
  startImport,
  useDefaultFolder,
  useImportFlow,
  useImportState,
} from "../../lib/imports/state";
import { goTo } from "../../lib/navigation/location";

/** Setup's way to charts that edits no config. */
export function ImportRow() {
  const state = useImportState().data;
  const folder = useDefaultFolder();
  const refused = useImportFlow((flow) => flow.refusal !== null);
  if (!state) return null;
  const on = state.following.length > 0;
  return (
    <section className="import-row" aria-label="Claude Code history">
      <History />
      <div>
        <strong>{on ? "Following Claude Code history" : "Import Claude Code history"}</strong>
        <p className="small muted">
          {on ? (
            `${countOf(state.sessions, "session")}, with ${countOf(state.mcpCalls, "MCP call")}`
          ) : (
            <>
              Reads prompts, tool calls and tokens from{" "}
              {folder ? <code>{folder}</code> : "a folder that you choose"}, now and as they come.
            </>
          )}
        </p>
        {!on && <Refusal />}
      </div>
      {on && <Button onClick={() => goTo("agents")}>Open Agents</Button>}
      {!on && folder && !refused && <Button onClick={() => startImport()}>Import</Button>}
      {!on && (!folder || refused) && <Button onClick={chooseTranscriptFolder}>Choose a folder…</Button>}
    </section>
  );
}
