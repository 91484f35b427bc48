import { useQuery } from "@tanstack/react-query";
import { create } from "zustand";
import { type ClientHistory, commands } from "../../bindings";
import { announceFailure } from "../announce";
import { refresh } from "../data/client";
import { dataOf } from "../data/ipc";
import { keys } from "../data/keys";
import { showSettings } from "../navigation/links";
import { goTo, useLocation } from "../navigation/location";
import type { Since } from "../navigation/ranges";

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

/** The clients that have history here which Scry does not read yet. */
export function useUnread(): ClientHistory[] {
  const clients = useImportState().data?.clients ?? [];
  return clients.filter(({ found, following }) => found && following.length === 0);
}

/** "Claude Code, Codex and OpenCode". */
export const namesOf = (clients: ClientHistory[]) =>
  new Intl.ListFormat("en-GB").format(clients.map(({ name }) => name));

/** Turns reading on: for every client that has history, or for one, in its own folder unless another is given. */
export async function startImport(client: string | null = null, dir: string | null = null) {
  try {
    const first = (await dataOf(commands.importState())).turns === 0;
    await dataOf(commands.startImport(client, dir));
    const {
      scope: { project, since },
      screen,
    } = useLocation.getState();
    useImportFlow.setState({ refusal: null, awaited: first ? { project, since } : null });
    if (first && screen === "setup") goTo("overview");
    refresh();
  } catch (error) {
    useImportFlow.setState({ refusal: error instanceof Error ? error.message : String(error) });
  }
}

export function chooseHistoryFolder({ client, name }: ClientHistory) {
  dataOf(commands.chooseFolder(`Choose ${name}’s own folder`))
    .then((folder) => (folder ? startImport(client, folder) : undefined))
    .catch(announceFailure("choose a folder"));
}

/** Leads to the button rather than pressing it, so that nothing is read before the user has seen what. */
export function showImportSetting() {
  useImportFlow.setState({ asked: true });
  showSettings("history");
}
