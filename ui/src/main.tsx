import "@fontsource-variable/inter/wght.css";
import "@fontsource-variable/jetbrains-mono/wght.css";
import "./styles/tokens.css";
import "./styles/base.css";
import { QueryClientProvider } from "@tanstack/react-query";
import { type ReactNode, StrictMode } from "react";
import { createRoot } from "react-dom/client";
import { followStore, queryClient } from "./data/client";
import { followGames } from "./game/table";
import { followAsk } from "./servers/ask/chat";
import { followBenches } from "./servers/bench";
import { App } from "./shell/App";
import { MaskingProgress } from "./shell/MaskingProgress";
import { followOpenings } from "./shell/openings";
import { useWorkspace } from "./shell/workspace";
import { prefetchFirstPage } from "./traffic/table/useListing";

function draw(container: HTMLElement, content: ReactNode) {
  createRoot(container).render(
    <StrictMode>
      <QueryClientProvider client={queryClient}>{content}</QueryClientProvider>
    </StrictMode>,
  );
}

async function start(container: HTMLElement) {
  draw(document.body.appendChild(document.createElement("div")), <MaskingProgress />);
  await Promise.all([followStore(), followBenches(), followAsk(), followGames()]);
  await followOpenings();
  const { screen, project, since, pausedAt, withoutOwn } = useWorkspace.getState();
  if (screen === "traffic") await prefetchFirstPage({ project, since, lastCall: pausedAt, withoutOwn });
  draw(container, <App />);
}

const root = document.getElementById("root");
if (root) void start(root);
