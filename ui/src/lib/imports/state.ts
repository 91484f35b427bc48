import { useQuery } from "@tanstack/react-query";
import { create } from "zustand";
import { commands } from "../../bindings";
import { announceFailure } from "../announce";
import { refresh } from "../data/client";
import { CommandError, dataOf } from "../data/ipc";
import { keys } from "../data/keys";
import { useAppInfo } from "../data/queries";
import { shortenHome } from "../format/paths";
import { showSettings } from "../navigation/links";
import { goTo, useLocation } from "../navigation/location";
import type { Since } from "../navigation/ranges";

const MISSING =
  "That folder does not exist. Choose the one in which Claude Code keeps its `projects` folder.";

interface ImportFlow {
  /** Why the last attempt to turn it on failed. */
  refusal: string | null;
  /** During a first import, the view as Scry left it. It follows the history unless the user changes it. */
  awaited: { project: string | null; since: Since } | null;
  /** The palette has led to the button, which then takes the focus. */
  asked: boolean;
}

export const useImportFlow = create<ImportFlow>(() => ({ refusal: null, awaited: null, asked: false }));

export function useImportState(enabled = true) {
  return useQuery({
    queryKey: keys.summaries("import"),
    queryFn: () => dataOf(commands.importState()),
    enabled,
  });
}

export function useImportProgress() {
  return useQuery({ queryKey: keys.counts("importProgress"), queryFn: commands.importProgress }).data;
}

/** The folder that the button would read, as the user knows it. */
export function useDefaultFolder(): string | null {
  const dir = useImportState().data?.defaultDir;
  const home = useAppInfo().data?.homeDir;
  return dir ? shortenHome(`${dir}${dir.includes("\\") ? "\\" : "/"}projects`, home) : null;
}

/** Turns reading on, for Claude Code's own folder unless another is given. */
export async function startImport(dir: string | null = null) {
  try {
    const first = (await dataOf(commands.importState())).turns === 0;
    await dataOf(commands.startImport(dir));
    const {
      scope: { project, since },
      screen,
    } = useLocation.getState();
    useImportFlow.setState({ refusal: null, awaited: first ? { project, since } : null });
    if (first && screen === "setup") goTo("overview");
    refresh();
  } catch (error) {
    const missing = dir === null && error instanceof CommandError && error.code === "not_found";
    const refusal = error instanceof Error ? error.message : String(error);
    useImportFlow.setState({ refusal: missing ? MISSING : refusal });
  }
}

export function chooseTranscriptFolder() {
  dataOf(commands.chooseFolder("Choose Claude Code’s config folder, or its projects folder"))
    .then((folder) => (folder ? startImport(folder) : undefined))
    .catch(announceFailure("choose a folder"));
}

/** Leads to the button rather than pressing it, so that nothing is read before the user has seen what. */
export function showImportSetting() {
  useImportFlow.setState({ asked: true });
  showSettings("history");
}
