import { useMutation } from "@tanstack/react-query";
import { useEffect, useRef, useState } from "react";
import { commands, type ImportStatus } from "../../bindings";
import { Button } from "../../components/Button";
import { ImportButtons, Refusal, WhatIsRead } from "../../components/imports/ImportOffer";
import { ImportProblems } from "../../components/imports/ImportProblems";
import { Setting } from "../../components/Setting";
import { announce, announceFailure } from "../../lib/announce";
import { dataOf } from "../../lib/data/ipc";
import { useAppInfo } from "../../lib/data/queries";
import { shortenHome } from "../../lib/format/paths";
import { countOf, formatCount } from "../../lib/format/quantities";
import { chooseTranscriptFolder, useImportFlow, useImportState } from "../../lib/imports/state";
import { setParams } from "../../lib/navigation/location";

function Imported({ status }: { status: ImportStatus }) {
  const { sessions, turns, mcpCalls, wireCalls, unreadableLines } = status;
  return (
    <p className="import-counts small muted">
      Imported {countOf(sessions, "session")}, {countOf(turns, "turn")} and {countOf(mcpCalls, "MCP call")}.
      {wireCalls > 0 && ` A relay also saw ${formatCount(wireCalls)} of them.`}
      {unreadableLines > 0 && ` ${countOf(unreadableLines, "line")} could not be read.`}
    </p>
  );
}

function Controls({ status }: { status: ImportStatus }) {
  const home = useAppInfo().data?.homeDir;
  const [confirming, setConfirming] = useState(false);
  const stop = useMutation({
    mutationFn: (forget: boolean) => dataOf(commands.stopImport(forget)),
    onSuccess(_, forgot) {
      useImportFlow.setState({ awaited: null, refusal: null });
      setConfirming(false);
      if (forgot) setParams("agents", { turn: null });
      announce(forgot ? "Erased all that came from transcripts" : "Transcripts are no longer read");
    },
    onError: announceFailure("stop reading transcripts"),
  });
  const on = status.following.length > 0;
  const stored = status.files > 0 || status.turns > 0;

  return (
    <>
      <p>
        {on ? "Following " : <WhatIsRead />}
        {on && <code>{status.following.map((dir) => shortenHome(dir, home)).join(", ")}</code>}
      </p>
      {(on || stored) && <Imported status={status} />}
      <ImportProblems />
      {confirming ? (
        <div className="import-confirm" role="alertdialog" aria-label="Forget what was imported?">
          <p className="small">
            This stops reading, and erases {countOf(status.turns, "turn")} and the{" "}
            {countOf(status.mcpCalls - status.wireCalls, "call")} that no relay saw. Recorded calls stay,
            without their agents. Claude Code’s own files are not touched.
          </p>
          <div className="import-buttons">
            <Button className="tone-error" disabled={stop.isPending} onClick={() => stop.mutate(true)}>
              {stop.isPending ? "Erasing…" : "Erase from Scry"}
            </Button>
            <Button autoFocus disabled={stop.isPending} onClick={() => setConfirming(false)}>
              Cancel
            </Button>
          </div>
        </div>
      ) : (
        <div className="import-buttons">
          {on ? (
            <>
              <Button
                disabled={stop.isPending}
                data-tooltip="What was imported stays"
                onClick={() => stop.mutate(false)}
              >
                Turn off
              </Button>
              <Button onClick={chooseTranscriptFolder}>Add a folder…</Button>
              <Refusal />
            </>
          ) : (
            <ImportButtons />
          )}
          {stored && <Button onClick={() => setConfirming(true)}>Forget…</Button>}
        </div>
      )}
    </>
  );
}

export function ImportSetting() {
  const { data, error } = useImportState();
  const asked = useImportFlow((flow) => flow.asked);
  const body = useRef<HTMLDivElement>(null);
  useEffect(() => {
    if (!asked || !data) return;
    // The palette hands the focus back as it closes, so this waits for that.
    const timer = setTimeout(() => {
      if (data.following.length === 0) body.current?.querySelector("button")?.focus();
      useImportFlow.setState({ asked: false });
    });
    return () => clearTimeout(timer);
  }, [asked, data]);

  return (
    <Setting
      title="Claude Code history"
      about="Its transcripts tell which agent made each call, and at what cost."
    >
      <div className="import-setting" ref={body}>
        {error && <p className="tone-error">{error.message}</p>}
        {data && <Controls status={data} />}
      </div>
    </Setting>
  );
}
