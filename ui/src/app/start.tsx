import { QueryClientProvider } from "@tanstack/react-query";
import { RouterProvider } from "@tanstack/react-router";
import { type ReactNode, StrictMode } from "react";
import { createRoot } from "react-dom/client";
import { followGames } from "../features/game/state";
import { followAsk } from "../features/servers/ask/chat";
import { announce, messageOf } from "../lib/announce";
import { followStore, queryClient } from "../lib/data/client";
import { logFailure } from "../lib/log";
import { useLocation } from "../lib/navigation/location";
import { currentScope } from "../lib/navigation/scope";
import { followWorkbench } from "../lib/workbench/control";
import { isFault, showFatalError } from "./fatal";
import { MaskingProgress } from "./MaskingProgress";
import { followOpenRequests } from "./openRequests";
import { createAppRouter } from "./router";
import { keepSaving, loadSavedView } from "./savedView";
import { SCREENS } from "./screens";
import { applyZoom } from "./zoom";

function onCaughtError(error: unknown) {
  console.error(error);
  logFailure(error);
}

function draw(container: HTMLElement, content: ReactNode) {
  createRoot(container, { onCaughtError, onUncaughtError: showFatalError }).render(
    <StrictMode>
      <QueryClientProvider client={queryClient}>{content}</QueryClientProvider>
    </StrictMode>,
  );
}

/** A click or a key whose handler has failed must not seem to have worked. */
function announceErrors() {
  const tell = (error: unknown) => announce(`Something went wrong: ${messageOf(error)}`, { failed: true });
  window.addEventListener("error", (event) => isFault(event) && tell(event.error ?? event.message));
  window.addEventListener("unhandledrejection", ({ reason }) => tell(reason));
}

/** The web view's own menu is for text. Elsewhere it offers Reload, which would lose what has been typed. */
function limitContextMenu(event: MouseEvent) {
  const isField =
    event.target instanceof Element && event.target.closest("input, textarea, [contenteditable=true]");
  if (!isField && !getSelection()?.toString()) event.preventDefault();
}

async function prefetchRows() {
  const { prefetchFirstPage } = await import("../features/traffic/table/useListing");
  await prefetchFirstPage(currentScope());
}

export async function start() {
  announceErrors();
  if (import.meta.env.PROD) window.addEventListener("contextmenu", limitContextMenu);
  draw(document.body.appendChild(document.createElement("div")), <MaskingProgress />);

  const loading = loadSavedView();
  const listening = Promise.all([followStore(), followWorkbench(), followAsk(), followGames()]);
  // Each waits only for what it needs: the first screen's code loads while the store is read.
  await Promise.all([
    followOpenRequests(loading, listening),
    // Text that is first set in another font would move.
    Promise.allSettled(
      ["Inter Variable", "JetBrains Mono Variable"].map((it) => document.fonts.load(`1em "${it}"`)),
    ),
    loading.then(({ screen }) =>
      Promise.all([applyZoom(), SCREENS[screen ?? "traffic"].component.preload?.()]),
    ),
  ]);
  const router = createAppRouter();
  // A screen whose code cannot be loaded says so itself.
  await Promise.allSettled([router.load(), useLocation.getState().screen === "traffic" && prefetchRows()]);
  draw(document.getElementById("root") as HTMLElement, <RouterProvider router={router} />);
  keepSaving();
}
