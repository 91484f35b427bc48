import { commands, type FilePlan, type ServerRow, type Snippet } from "../../bindings";
import { Button } from "../../components/Button";
import { SectionHead } from "../../components/SectionHead";
import { keepToastsAbove } from "../../components/Toasts";
import { useActions } from "../../lib/actions/registry";
import { announceFailure } from "../../lib/announce";
import { copyText } from "../../lib/clipboard";
import { dataOf } from "../../lib/data/ipc";
import { shortenHome } from "../../lib/format/paths";
import { visible } from "../../lib/format/visible";

interface SnippetProps {
  plan: FilePlan;
  row: ServerRow;
  snippet: Snippet;
  home: string | null;
  onClose: () => void;
}

/** What to paste into a config that Scry does not edit. */
export function SnippetPane({ plan: { request, preview }, row, snippet, home, onClose }: SnippetProps) {
  // The plan writes no config, but puts the relay where the snippet says it is.
  const copy = () =>
    dataOf(commands.applyConfig(request, preview?.fingerprint ?? "")).then(
      () => copyText(snippet.text, "snippet"),
      announceFailure("install the relay"),
    );
  useActions("Setup", [
    { label: "Copy the snippet", keys: ["c"], hint: "Copy", run: copy },
    { keys: ["esc"], hint: "Back", run: onClose },
  ]);
  const file = shortenHome(request.file, home);
  return (
    <section className="setup-change" aria-label="The snippet">
      <SectionHead
        title="Paste this by hand"
        note={
          <span className="mono truncate" data-tooltip={request.file}>
            {file}
          </span>
        }
      />
      <div className="setup-snippet">
        <p className="muted">
          {preview?.locked
            ? `Scry does not edit this file. ${preview.locked}.`
            : "Scry cannot edit this entry."}
        </p>
        <p>
          To {request.action} <strong>{visible(row.name)}</strong>, put this in its entry in place of{" "}
          <code>{snippet.replaces.join(", ")}</code>:
        </p>
        <pre className="mono">{snippet.text.split("\n").map(visible).join("\n")}</pre>
        {snippet.text.includes("[REDACTED]") && (
          <p className="muted">Where it says [REDACTED], keep the value that the file has.</p>
        )}
        {row.remote && request.action === "wrap" && (
          <p className="muted">The bridge then takes sign-in over from the client.</p>
        )}
      </div>
      <footer className="setup-actions" ref={keepToastsAbove}>
        <div className="small muted">{preview?.restart} afterwards.</div>
        <Button once chord="esc" onClick={onClose}>
          Back
        </Button>
        <Button once variant="filled" chord="c" onClick={copy}>
          Copy
        </Button>
      </footer>
    </section>
  );
}
