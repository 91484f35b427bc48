import { useMutation } from "@tanstack/react-query";
import { ChevronDown, Download, FileText, Folder, SquareSlash, Upload, X } from "lucide-react";
import { commands, type FileRemark } from "../../../bindings";
import { Banner } from "../../../components/Banner";
import { Button, IconButton } from "../../../components/Button";
import { Menu, MenuItem } from "../../../components/Menu";
import { useActions } from "../../../lib/actions/registry";
import { refreshLibrary } from "../../../lib/data/client";
import { dataOf } from "../../../lib/data/ipc";
import { countOf, formatCount } from "../../../lib/format/quantities";
import { useProject } from "../../../lib/navigation/scope";

const MAX_REMARKS = 200;

interface Report {
  summary: string;
  remarks: FileRemark[];
}

async function importAll(paths: string[]): Promise<Report | null> {
  if (paths.length === 0) return null;
  const sums = { added: 0, updated: 0, unchanged: 0 };
  let remarks: FileRemark[] = [];
  for (const file of paths) {
    try {
      const done = await dataOf(commands.importLibrary(file));
      for (const key of ["added", "updated", "unchanged"] as const) sums[key] += done[key];
      remarks = remarks.concat(done.problems, done.warnings);
    } catch (error) {
      remarks.push({ file, message: error instanceof Error ? error.message : String(error) });
    }
  }
  const [updated, unchanged] = [sums.updated, sums.unchanged].map(formatCount);
  return {
    summary: `Added ${countOf(sums.added, "item")}, updated ${updated} and had ${unchanged} already.`,
    remarks,
  };
}

const importFiles = async () => importAll(await dataOf(commands.chooseFiles("Import bookmarks or Markdown")));

async function importFolder() {
  const folder = await dataOf(commands.chooseFolder("Import a folder of Markdown"));
  return importAll(folder ? [folder] : []);
}

async function exportAll(): Promise<Report | null> {
  const folder = await dataOf(commands.chooseFolder("Export the library to a folder"));
  if (!folder) return null;
  const { notes, bookmarks, prompts, filters } = await dataOf(commands.exportLibrary(folder));
  const items = countOf(notes + bookmarks + prompts, "item");
  return { summary: `Exported ${items} and ${countOf(filters, "filter")} to ${folder}.`, remarks: [] };
}

/** The Import and Export buttons, and the banner that tells how either went. */
export function useTransfer() {
  const project = useProject();
  const job = useMutation({
    mutationFn: (work: () => Promise<Report | null>) => work(),
    onSettled: refreshLibrary,
  });
  const sources = [
    { label: "Bookmarks or Markdown files", icon: FileText, work: importFiles },
    { label: "A folder", icon: Folder, work: importFolder },
    ...(project
      ? [
          {
            label: "This project’s .claude/commands",
            icon: SquareSlash,
            work: () => importAll([`${project}/.claude/commands`]),
          },
        ]
      : []),
  ];
  useActions("Import and export", [
    ...sources.map(({ label, work }) => ({
      label: `Import: ${label}`,
      run: () => job.mutate(work),
      disabled: job.isPending,
    })),
    { label: "Export the library", run: () => job.mutate(exportAll), disabled: job.isPending },
  ]);

  const trigger = (
    <Button icon={Download} disabled={job.isPending}>
      Import
      <ChevronDown />
    </Button>
  );
  const buttons = (
    <>
      <Menu trigger={trigger} align="end">
        {sources.map(({ label, icon, work }) => (
          <MenuItem key={label} icon={icon} onSelect={() => job.mutate(work)}>
            {label}
          </MenuItem>
        ))}
      </Menu>
      <Button icon={Upload} disabled={job.isPending} onClick={() => job.mutate(exportAll)}>
        Export
      </Button>
    </>
  );

  const remarks = job.data?.remarks ?? [];
  const report = (job.error || job.data) && (
    <Banner
      tone={job.error ? "error" : remarks.length > 0 ? "warn" : "info"}
      action={<IconButton icon={X} label="Dismiss" onClick={() => job.reset()} />}
    >
      {job.error?.message ?? job.data?.summary}
      {remarks.length > 0 && (
        <ul className="transfer-problems">
          {remarks.slice(0, MAX_REMARKS).map(({ file, message }, at) => (
            <li key={at}>
              <code>{file}</code>: {message}
            </li>
          ))}
          {remarks.length > MAX_REMARKS && <li>and {formatCount(remarks.length - MAX_REMARKS)} more</li>}
        </ul>
      )}
    </Banner>
  );
  return { buttons, report };
}
