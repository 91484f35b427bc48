import { ChevronDown, FileDown, FileUp, FlaskConical, Play, Share } from "lucide-react";
import { useState } from "react";
import type { Export } from "../../../bindings";
import { Button } from "../../../components/Button";
import { typedFilter } from "../../../components/filter/typing";
import { Menu, MenuItem, MenuSeparator } from "../../../components/Menu";
import { useActions } from "../../../lib/actions/registry";
import { useScope } from "../../../lib/navigation/scope";
import { chooseTest } from "../replay/testRun";
import { FILTER_KEY, useFilter } from "../view";
import { exportCalls, importCaptures, useTransfer } from "./files";
import { SaveTestDialog } from "./SaveTestDialog";

const EXPORTS: ({ title: string; about: string } & Pick<Export, "format"> & Partial<Export>)[] = [
  { title: "a capture", about: "for another Scry", format: "jsonl" },
  {
    title: "a capture with prompts",
    about: "and thinking, and answers",
    format: "jsonl",
    conversation: true,
  },
  { title: "a bug report", about: "Markdown, for an issue", format: "markdown" },
  { title: "CSV", about: "for a spreadsheet", format: "csv" },
  { title: "HAR", about: "for a browser’s network panel", format: "har" },
  { title: "OTLP", about: "spans, without payloads", format: "otlp" },
  { title: "OTLP with payloads", about: "arguments and results too", format: "otlp", payloads: true },
];

/** Exports the calls that Traffic lists or saves them as a test, and opens a capture. */
export function ShareMenu() {
  const scope = useScope();
  const filter = useFilter();
  const busy = useTransfer((transfer) => transfer.busy);
  const exports = EXPORTS.map(({ title, about, format, payloads = false, conversation = false }) => ({
    label: `Export as ${title}…`,
    about,
    run: () => exportCalls(typedFilter(FILTER_KEY, filter), scope, { format, payloads, conversation }),
  }));
  const importing = { label: "Import a capture…", run: importCaptures };
  const [testFilter, setTestFilter] = useState<string | null>(null);
  const saving = { label: "Save as a test…", run: () => setTestFilter(typedFilter(FILTER_KEY, filter)) };
  const running = { label: "Run a test…", run: chooseTest };
  useActions(
    "Share",
    [saving, running, ...exports, importing].map(({ label, run }) => ({
      label,
      run,
      disabled: busy !== null,
    })),
  );

  const trigger = (
    <Button
      icon={Share}
      className="share-menu"
      disabled={busy !== null}
      data-tooltip="Export these calls, save them as a test, or import"
    >
      {busy ?? "Share"}
      <ChevronDown />
    </Button>
  );
  return (
    <>
      <Menu trigger={trigger} align="end">
        <MenuItem icon={FlaskConical} onSelect={saving.run}>
          {saving.label}
        </MenuItem>
        <MenuItem icon={Play} onSelect={running.run}>
          {running.label}
        </MenuItem>
        <MenuSeparator />
        {exports.map(({ label, about, run }) => (
          <MenuItem key={label} icon={FileUp} onSelect={run}>
            {label}
            <span className="muted small push-right">{about}</span>
          </MenuItem>
        ))}
        <MenuSeparator />
        <MenuItem icon={FileDown} onSelect={importing.run}>
          {importing.label}
        </MenuItem>
      </Menu>
      {testFilter !== null && <SaveTestDialog filter={testFilter} onClose={() => setTestFilter(null)} />}
    </>
  );
}
