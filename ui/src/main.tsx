import "@fontsource-variable/inter/wght.css";
import "@fontsource-variable/jetbrains-mono/wght.css";
import "./app/styles/tokens.css";
import "./app/styles/base.css";
import { QueryClientProvider } from "@tanstack/react-query";
import { type ReactNode, StrictMode } from "react";
import { createRoot } from "react-dom/client";
import { App } from "./app/App";
import { MaskingProgress } from "./app/MaskingProgress";
import { followOpenRequests } from "./app/openRequests";
import { followGames } from "./features/game/state";
import { followAsk } from "./features/servers/ask/chat";
import { prefetchFirstPage } from "./features/traffic/table/useListing";
import { followStore, queryClient } from "./lib/data/client";
import { followWorkbench } from "./lib/workbench/control";
import { useWorkspace } from "./lib/workspace";

function draw(container: HTMLElement, content: ReactNode) {
  createRoot(container).render(
    <StrictMode>
      <QueryClientProvider client={queryClient}>{content}</QueryClientProvider>
    </StrictMode>,
  );
}

async function start(container: HTMLElement) {
  draw(document.body.appendChild(document.createElement("div")), <MaskingProgress />);
  await Promise.all([followStore(), followWorkbench(), followAsk(), followGames()]);
  await followOpenRequests();
  const { screen, project, since, pausedAt, withoutOwn } = useWorkspace.getState();
  if (screen === "traffic") await prefetchFirstPage({ project, since, lastCall: pausedAt, withoutOwn });
  draw(container, <App />);
}

const root = document.getElementById("root");
if (root) void start(root);
