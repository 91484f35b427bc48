import { History } from "lucide-react";
import { Fragment } from "react";
import { useAppInfo } from "../../lib/data/queries";
import { shortenHome } from "../../lib/format/paths";
import {
  namesOf,
  showImportSetting,
  startImport,
  useImportFlow,
  useImportState,
  useUnread,
} from "../../lib/imports/state";
import { Button } from "../Button";
import { Prose } from "../Prose";
import "./imports.css";

export const WHAT_IS_KEPT =
  "It keeps prompts, thinking, responses, tool calls and token counts, redacted, on this machine.";

/** The folders that `startImport()` would read. */
export function UnreadFolders() {
  const home = useAppInfo().data?.homeDir;
  return useUnread().map(({ client, defaultDir }, index) => (
    <Fragment key={client}>
      {index > 0 && ", "}
      <code>{shortenHome(defaultDir ?? "", home)}</code>
    </Fragment>
  ));
}

export function WhatIsRead() {
  const [all, unread] = [useImportState().data?.clients ?? [], useUnread()];
  if (unread.length === 0) {
    return <>Scry reads the history of {namesOf(all)}, and has found none in their usual folders.</>;
  }
  return (
    <>
      Scry will read the history of {namesOf(unread)} in <UnreadFolders />, past and future, for every
      project. {WHAT_IS_KEPT} Nothing is read until you import, and you can erase it in Settings.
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
  const found = useUnread().length > 0;
  return (
    <>
      {found && (
        <Button variant={filled ? "filled" : "outline"} icon={History} onClick={() => startImport()}>
          Import history
        </Button>
      )}
      <Button variant={filled && !found ? "filled" : "outline"} onClick={showImportSetting}>
        {found ? "Choose what to import…" : "Choose a folder…"}
      </Button>
      <Refusal />
    </>
  );
}

/** Under a list of turns that lacks those of some client. */
export function ImportHint() {
  const unread = useUnread();
  if (unread.length === 0) return null;
  return (
    <p className="import-hint small muted">
      The history of {namesOf(unread)} is not being read.{" "}
      <Button variant="link" onClick={showImportSetting}>
        Import…
      </Button>
    </p>
  );
}
