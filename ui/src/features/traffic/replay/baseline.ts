import { create } from "zustand";
import type { Call } from "../../../bindings";

/** The call that Diff compares every other with. */
export const useBaseline = create<{ call: Call | null }>(() => ({ call: null }));
