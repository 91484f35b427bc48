// Sizes of panes and columns, and the like. They are saved to disk and come back at the next start.

import { useMemo } from "react";
import { create } from "zustand";
import type { Param } from "./params";

export const useLayouts = create<Record<string, unknown>>(() => ({}));

/** `undefined` brings the default back. */
export const setLayout = (key: string, value: unknown) => useLayouts.setState({ [key]: value });

/** As `useState`: `useLayout("traffic.column.agent", number(120))`. */
export function useLayout<Value>(key: string, read: Param<Value>) {
  const raw = useLayouts((layouts) => layouts[key]);
  // biome-ignore lint/correctness/useExhaustiveDependencies: `read` is made anew for each render, and is the same for one key.
  const value = useMemo(() => read(raw), [key, raw]);
  return [value, (next: Value | undefined) => setLayout(key, next)] as const;
}
