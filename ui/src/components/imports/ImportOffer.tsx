import { History } from "lucide-react";
import {
  chooseTranscriptFolder,
  showImportSetting,
  startImport,
  useDefaultFolder,
  useImportFlow,
  useImportState,
} from "../../lib/imports/state";
import { Button } from "../Button";
import { Prose } from "../Prose";
import "./imports.css";

export function WhatIsRead() {
  const folder = useDefaultFolder();
  return (
    <>
      Scry will read Claude Code’s transcripts in{" "}
      {folder ? <code>{folder}</code> : "a folder that you choose"}, past and future, for every project. It
      keeps prompts, thinking, answers, tool calls and token counts, redacted, on this machine. Nothing is
      read until you import, and you can erase it in Settings.
    </>
  );
}

export function Refusal() {
  const refusal = useImportFlow((flow) => flow.refusal);
  if (!refusal) return null;
  return (
    <p className="import-refusal small tone-error" role="alert">
      <Prose text={refusal} />
    </p>
  );
}

/** Goes under `WhatIsRead`. */
export function ImportButtons({ filled }: { filled?: boolean }) {
  const folder = useDefaultFolder();
  const refused = useImportFlow((flow) => flow.refusal !== null);
  return (
    <>
      {folder && (
        <Button
          variant={filled && !refused ? "filled" : "outline"}
          icon={History}
          onClick={() => startImport()}
        >
          Import Claude Code history
        </Button>
      )}
      <Button
        className="import-choice"
        variant={filled && (refused || !folder) ? "filled" : "outline"}
        onClick={chooseTranscriptFolder}
      >
        Choose a folder…
      </Button>
      <Refusal />
    </>
  );
}

/** Under a list of turns that no longer grows from transcripts, or never did. */
export function ImportHint() {
  if (useImportState().data?.following.length !== 0) return null;
  return (
    <p className="import-hint small muted">
      Claude Code’s transcripts are not being read.{" "}
      <Button variant="link" onClick={showImportSetting}>
        Import…
      </Button>
    </p>
  );
}
