// What `scry-app` and `scry open` ask to see, at the start and while the window is open.

import { commands, events, type Opening } from "../bindings";
import { announceFailure } from "../lib/announce";
import { refresh } from "../lib/data/client";
import { coalesce } from "../lib/data/coalesce";
import { dataOf } from "../lib/data/ipc";
import { restoreWorkspace } from "./start";

async function show({ project, server }: Opening, isOpen: boolean) {
  await restoreWorkspace(project, isOpen);
  if (!server) return;
  const { startAdded } = await import("../features/servers/AddServer");
  await startAdded(server).catch(announceFailure(`start ${server.name}`));
}

async function showLater(openings: Opening[]) {
  for (const opening of openings) {
    // As with a folder that is picked, this puts it among the projects.
    if (opening.project) await dataOf(commands.openConfig(opening.project)).catch(announceFailure("open it"));
    await show(opening, true);
    refresh();
  }
}

/** Resolves once the first screen is chosen. */
export async function followOpenRequests() {
  const first = commands.takeOpenings().then(async ([opening, ...later]) => {
    await show(opening ?? { project: null, server: null }, false);
    await showLater(later);
  });
  const showWaiting = coalesce(
    () => first.then(commands.takeOpenings).then(showLater),
    () => 0,
  );
  // One may have come before anything listened.
  void events.openingWaits.listen(showWaiting).then(showWaiting);
  await first;
}
