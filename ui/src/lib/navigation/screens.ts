import type { Sort } from "../../bindings";
import { flag, number, oneOf, text, type Values } from "../params";

const SORTS = [
  "time",
  "duration",
  "size",
  "tokens",
  "server",
  "tool",
  "status",
  "agent",
] as const satisfies Sort[];

/**
 * Each screen's search parameters. Back, Forward and a restart bring them back. They are saved to disk, so a
 * call's arguments and other text that may be secret belong in `useDraft` instead.
 */
export const SCREEN_PARAMS = {
  overview: {
    filter: text(""),
    by: oneOf("server", "agent"),
    connection: number(null),
    /** A moment's id or a time, or empty for the latest change. */
    compare: text(null),
  },

  traffic: {
    filter: text(""),
    sort: oneOf(...SORTS),
    descending: flag(true),
    call: number(null),
    tab: text("Call"),
    panel: oneOf(null, "replay", "diff"),
    /** The path of the capture that is open as a test. A selected call is shown in front of it. */
    test: text(null),
  },

  agents: {
    filter: text(""),
    sort: oneOf("time", "duration", "calls", "errors", "tokens", "agents"),
    descending: flag(true),
    turn: number(null),
    lane: text(null),
    tool: text(null),
  },

  servers: {
    server: text(null),
    /** The folder whose config defines it. */
    serverProject: text(null),
    /** Where a server has no such tab, its first is shown. */
    tab: oneOf("workbench", "log", "options", "tokens", "connections", "checks", "changes"),
    connection: number(null),
    /** The workbench's list, and what is chosen in it. Null opens it as it was last left for this server. */
    kind: oneOf(null, "tool", "resource", "template", "prompt"),
    item: text(null),
    sort: oneOf("calls", "errors", "tokens", "name"),
    pane: oneOf("server", "add", "ask", "live"),
  },

  rules: {
    rule: number(null),
    /** The id of the advice whose proposal is shown. */
    advice: text(null),
    /** An import is held in memory. Without one, a rule is shown. */
    pane: oneOf("rule", "new", "proposal", "import"),
  },

  playbook: {
    tab: oneOf("tools", "content", "prompts", "library"),
    /** Whether the Tools tab lists its lessons, or shows its text. */
    lessons: flag(true),
    /** The next four are the row of the library's sidebar. */
    state: oneOf("active", "archived", "trashed"),
    kind: oneOf(null, "note", "bookmark", "prompt"),
    tag: text(null),
    savedFilter: text(null),
    order: oneOf(null, "updated_at", "last_used_at", "created_at", "title"),
    /** An item's id, or the key of a new one. */
    item: text(null),
    /** The filter whose form is open: its id, or "new". */
    filterForm: text(null),
  },

  game: {
    /** Begins the built-in story at once. */
    demo: flag(false),
    /** Null in the lobby. */
    game: text(null),
    /** Who is to narrate the next new game. */
    narrator: oneOf("story", "model", "external"),
  },

  setup: {},

  settings: {
    section: oneOf("general", "history", "model", "built-in", "redaction", "storage", "collector"),
  },
};

export type ScreenId = keyof typeof SCREEN_PARAMS;
export type ParamsOf<Screen extends ScreenId> = Values<(typeof SCREEN_PARAMS)[Screen]>;

export type ServerTab = ParamsOf<"servers">["tab"];
export type SettingsSection = ParamsOf<"settings">["section"];

export const SCREEN_IDS = Object.keys(SCREEN_PARAMS) as ScreenId[];
