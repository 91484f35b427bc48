import { QueryClientProvider } from "@tanstack/react-query";
import { render } from "@testing-library/react";
import { userEvent } from "@testing-library/user-event";
import type { ReactNode } from "react";
import { Overlays } from "../components/Overlays";
import { useHotkeys } from "../lib/actions/hotkeys";
import { queryClient } from "../lib/data/client";
import { type Mocks, mockCommands } from "./ipc";

function Surroundings({ children }: { children: ReactNode }) {
  useHotkeys();
  return (
    <QueryClientProvider client={queryClient}>
      {children}
      <Overlays />
    </QueryClientProvider>
  );
}

/** Draws a screen or a part of one, with keys, queries, toasts and confirmations. Call `openScreen` first to set its parameters. */
export function renderWith(ui: ReactNode, commands: Mocks = {}) {
  mockCommands(commands);
  return { user: userEvent.setup(), ...render(ui, { wrapper: Surroundings }) };
}
