import type { Sort } from "../../bindings";
import { flag, number, oneOf, text, type Values } from "../params";

const SORTS = ["time", "duration", "size", "server", "tool", "status", "agent"] as const satisfies Sort[];

/**
 * Each screen's search parameters. Back, Forward and a restart bring them back. They are saved to disk, so a
 * call's arguments and other text that may be secret belong in `useDraft` instead.
 */
export const SCREEN_PARAMS = {
  overview: {
    by: oneOf("server", "agent"),
    connection: number(null),
  },

  traffic: {
    filter: text(""),
    sort: oneOf(...SORTS),
    descending: flag(true),
    call: number(null),
  },

  agents: {
    search: text(""),
    turn: number(null),
    lane: text(null),
    tool: text(null),
  },

  servers: {
    server: text(null),
    /** The folder whose config defines it. */
    serverProject: text(null),
    tab: text("Workbench"),
    pane: oneOf("server", "add", "ask"),
  },

  playbook: {
    tab: oneOf("tools", "content", "prompts", "library"),
  },

  game: {
    /** Begins the built-in story at once. */
    demo: flag(false),
  },

  setup: {},

  settings: {},
};

export type ScreenId = keyof typeof SCREEN_PARAMS;
export type ParamsOf<Screen extends ScreenId> = Values<(typeof SCREEN_PARAMS)[Screen]>;

export const SCREEN_IDS = Object.keys(SCREEN_PARAMS) as ScreenId[];
