import "@fontsource-variable/inter/wght.css";
import "@fontsource-variable/jetbrains-mono/wght.css";
import "./app/styles/tokens.css";
import "./app/styles/base.css";
import { QueryClientProvider } from "@tanstack/react-query";
import { RouterProvider } from "@tanstack/react-router";
import { type ReactNode, StrictMode } from "react";
import { createRoot } from "react-dom/client";
import { MaskingProgress } from "./app/MaskingProgress";
import { followOpenRequests } from "./app/openRequests";
import { router } from "./app/router";
import { followGames } from "./features/game/state";
import { followAsk } from "./features/servers/ask/chat";
import { followStore, queryClient } from "./lib/data/client";
import { useLocation } from "./lib/navigation/location";
import { currentScope } from "./lib/navigation/scope";
import { followWorkbench } from "./lib/workbench/control";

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
  const isTraffic = useLocation.getState().screen === "traffic";
  await Promise.all([
    router.load(),
    isTraffic &&
      import("./features/traffic/table/useListing").then(({ prefetchFirstPage }) =>
        prefetchFirstPage(currentScope()),
      ),
  ]);
  draw(container, <RouterProvider router={router} />);
}

const root = document.getElementById("root");
if (root) void start(root);
