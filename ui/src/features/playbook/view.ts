import { create } from "zustand";
import type { AgentFile, ContextLimits, ToolsOptions } from "../../bindings";
import { showCalls } from "../../lib/navigation/links";
import { setParams, useLocation } from "../../lib/navigation/location";

export const TABS = { tools: "Tools", content: "Content", prompts: "Prompts", library: "Library" };
export type Tab = keyof typeof TABS;
export type Format = "markdown" | "json";

interface PlaybookView {
  format: Format;
  /** Only what the user has changed. */
  tools: Partial<ToolsOptions>;
  limits: Partial<ContextLimits>;
  file: AgentFile;
  /** Whether the diff of the file is shown in place of the preview. */
  writing: boolean;
}

export const usePlaybookView = create<PlaybookView>(() => ({
  format: "markdown",
  tools: {},
  limits: {},
  file: "AGENTS.md",
  writing: false,
}));

// A diff belongs to the tab that opened it, also when Back changes the tab.
useLocation.subscribe(({ screens }, before) => {
  if (screens.playbook.params.tab !== before.screens.playbook.params.tab) setWriting(false);
});

export const showTab = (tab: Tab) => setParams("playbook", { tab }, { push: true });
export const setWriting = (writing: boolean) => usePlaybookView.setState({ writing });

export function setTools(changes: Partial<ToolsOptions>) {
  usePlaybookView.setState(({ tools }) => ({ tools: { ...tools, ...changes } }));
}

export function setLimits(changes: Partial<ContextLimits>) {
  usePlaybookView.setState(({ limits }) => ({ limits: { ...limits, ...changes } }));
}

/** A statement's filter has its own period, which the top bar's would cut short. */
export function showEvidence(query: string) {
  showCalls(query, {}, { since: null });
}
