// Before each component test the app is as at its start. A console error, as for an unmocked command, fails the test.

import { cleanup, configure } from "@testing-library/react";
import { afterEach, beforeEach, expect, vi } from "vitest";
import type { StateCreator } from "zustand";
import { queryClient } from "../lib/data/client";
import { history, navigate, readLocation } from "../lib/navigation/location";
import { resetIpc } from "./ipc";

const resets = vi.hoisted(() => new Set<() => void>());

vi.mock("zustand", async (original) => {
  const zustand = await original<typeof import("zustand")>();
  function create<State>(creator: StateCreator<State>) {
    const store = zustand.create(creator);
    resets.add(() => store.setState(store.getInitialState(), true));
    return store;
  }
  return { ...zustand, create };
});

// A busy machine is no failure.
configure({ asyncUtilTimeout: 10_000 });

// As in Chromium, where an effect that returns one of these crashes.
for (const method of ["scrollIntoView", "scrollTo", "scrollBy"]) {
  Object.defineProperty(Element.prototype, method, { value: () => Promise.resolve(), writable: true });
}

let errors: string[] = [];

beforeEach(() => {
  errors = [];
  vi.spyOn(console, "error").mockImplementation((...parts) => {
    const message = parts.join(" ");
    // Replies and events arrive when they will, as in the app.
    if (!message.includes("act(...)")) errors.push(message);
  });
  resetIpc();
  history.go(-history.length);
  navigate(readLocation(null));
  for (const reset of resets) reset();
});

afterEach(() => {
  cleanup();
  queryClient.clear();
  vi.useRealTimers();
  expect(errors).toEqual([]);
});
