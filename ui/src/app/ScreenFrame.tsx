import type { ErrorComponentProps } from "@tanstack/react-router";
import { type ReactNode, useEffect, useRef } from "react";
import { ErrorState } from "../components/EmptyState";
import { ImportBar } from "../features/imports/ImportBar";
import { messageOf } from "../lib/announce";
import { openScreen } from "../lib/navigation/location";
import type { ScreenId } from "../lib/navigation/screens";
import { SCREENS } from "./screens";

export function ScreenFrame({ id, children }: { id: ScreenId; children: ReactNode }) {
  const { title } = SCREENS[id];
  const start = useRef<HTMLSpanElement>(null);
  // Unless the screen has taken the focus itself, a screen reader says its name, and Tab goes on from its top.
  useEffect(() => {
    if (document.activeElement?.matches("body, .sidebar *")) start.current?.focus({ preventScroll: true });
  }, []);
  return (
    <main data-screen={id} aria-label={title}>
      <span ref={start} className="visually-hidden" tabIndex={-1}>
        {title}
      </span>
      <ImportBar />
      {children}
    </main>
  );
}

export function ScreenFailure({ id, error, reset }: ErrorComponentProps & { id: ScreenId }) {
  // The selection may be the cause, and would come back even after a restart.
  function retry() {
    openScreen(id);
    reset();
  }
  return (
    <ScreenFrame id={id}>
      <ErrorState
        title={`Could not draw ${SCREENS[id].title}`}
        error={{ message: messageOf(error) }}
        onRetry={retry}
      />
    </ScreenFrame>
  );
}
