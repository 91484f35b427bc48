// What `scry-app` and `scry open` ask to see, at the start and while the app is open.

import { commands, events, type Opening } from "../bindings";
import { announceFailure } from "../lib/announce";
import { refresh } from "../lib/data/client";
import { coalesce } from "../lib/data/coalesce";
import { dataOf } from "../lib/data/ipc";
import { chooseFirstScreen, showProject } from "./firstScreen";
import type { SavedView } from "./savedView";

async function startServer(server: Opening["server"] | undefined) {
  if (!server) return;
  const { startAdded } = await import("../features/servers/AddServer");
  await startAdded(server).catch(announceFailure(`start ${server.name}`));
}

async function showLater(openings: Opening[]) {
  for (const opening of openings) {
    // As with a folder that is picked, this puts it among the projects.
    if (opening.project) await dataOf(commands.openConfig(opening.project)).catch(announceFailure("open it"));
    await showProject(opening.project);
    await startServer(opening.server);
    refresh();
  }
}

/** Resolves once the first screen is chosen. No server is started until the page is `listening`. */
export async function followOpenRequests(saved: Promise<SavedView>, listening: Promise<unknown>) {
  const first = commands.takeOpenings().then(async ([opening, ...later]) => {
    await Promise.all([chooseFirstScreen(await saved, opening?.project ?? null), listening]);
    await startServer(opening?.server);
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
