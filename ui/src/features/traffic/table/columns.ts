// Which of the table's columns there is room for, and how wide each is.

import type { Call, Sort } from "../../../bindings";
import { agentText } from "../../../components/AgentLabel";
import { isSameDay } from "../../../lib/format/times";
import { monoWidth, textWidth } from "../../../lib/format/widths";

export type ColumnId = Sort | "arguments";
export type Widths = Partial<Record<ColumnId, number>>;

/** In the table's order. `usual` is the width before any call asks for more, and `most` bounds what calls can ask. */
export const COLUMNS: Record<ColumnId, { title: string; usual: number; most?: number }> = {
  time: { title: "Time", usual: 58, most: 106 },
  agent: { title: "Agent", usual: 56, most: 200 },
  server: { title: "Server", usual: 60, most: 180 },
  tool: { title: "Tool", usual: 110, most: 320 },
  arguments: { title: "Arguments or error", usual: 120 },
  status: { title: "Status", usual: 16 },
  duration: { title: "Duration", usual: 64 },
  tokens: { title: "Tokens", usual: 58 },
  size: { title: "Size", usual: 60 },
};
export const COLUMN_IDS = Object.keys(COLUMNS) as ColumnId[];

export const GAP = 10;
/** Before the first column and after the last, with the scroll bar. */
export const EDGES = 32;
export const NARROWEST = 16;
/** The room that these columns take for a word after the icon, and for a bar before the number. */
export const EXTRAS = { status: 76, duration: 54 };

/** What the rows' names need. `client` is the Agent column with a client before each unknown agent. */
export type Needs = Widths & { client?: number };

const ALWAYS: ColumnId[] = ["time", "server", "tool", "status"];
/** Each of these is shown if it fits. The earlier ones get the room first. */
const WANTED: ColumnId[] = ["arguments", "agent", "duration"];
/** These follow in order, as long as the arguments stay readable. */
const FURTHER: (ColumnId | { extra: keyof typeof EXTRAS | "agent" })[] = [
  "tokens",
  { extra: "status" },
  "size",
  { extra: "agent" },
  { extra: "duration" },
];
const READABLE_ARGUMENTS = 200;

const ICON = 16;

/** `before`, widened to hold these calls' names. It is the same object if none needs more. */
export function widenedFor(calls: Call[], before: Needs): Needs {
  const widths = { ...before };
  function need(id: keyof Needs, width: number) {
    const { usual, most = usual } = COLUMNS[id === "client" ? "agent" : id];
    if (width > usual) widths[id] = Math.max(widths[id] ?? 0, Math.min(Math.ceil(width), most));
  }
  for (const call of calls) {
    const marks = [call.pinned, call.source === "transcript", call.direction === "server_to_client"];
    const progress = call.progress ? 44 : 0;
    need("time", isSameDay(call.startedAt, Date.now()) ? 0 : Number.POSITIVE_INFINITY);
    need("agent", textWidth(call.agent ?? "unknown"));
    need("client", textWidth(agentText({ name: call.agent, client: call.client })));
    need("server", textWidth(call.server) + ICON);
    need("tool", monoWidth(call.tool ?? call.method) + ICON * marks.filter(Boolean).length + progress);
  }
  return JSON.stringify(widths) === JSON.stringify(before) ? before : widths;
}

export interface Wishes {
  needed: Needs;
  /** What the user has set. */
  chosen: Widths;
  hidden: ColumnId[];
  /** Shown even if room is short, such as the one that is sorted by. */
  kept: ColumnId[];
}

/** The widths of the columns that are shown in a table `room` wide. */
export function fitColumns(room: number, { needed, chosen, hidden, kept }: Wishes): Widths {
  const widthOf = (id: ColumnId) => chosen[id] ?? needed[id] ?? COLUMNS[id].usual;
  const widths: Widths = {};
  const left = () => Object.values(widths).reduce((rest, width) => rest - width - GAP, room - EDGES + GAP);
  for (const id of [...ALWAYS, ...kept]) if (!hidden.includes(id)) widths[id] = widthOf(id);

  const isMissing = (id: ColumnId) => !hidden.includes(id) && !widths[id];
  for (const id of WANTED) if (isMissing(id) && left() >= widthOf(id) + GAP) widths[id] = widthOf(id);

  const extras = { ...EXTRAS, agent: Math.max(0, (needed.client ?? 0) - widthOf("agent")) };
  const reserve = widths.arguments ? READABLE_ARGUMENTS - widths.arguments : 0;
  for (const next of FURTHER) {
    const isColumn = typeof next === "string";
    const id = isColumn ? next : next.extra;
    if (isColumn ? !isMissing(id) : !widths[id] || chosen[id]) continue;
    const extra = isColumn ? 0 : extras[next.extra];
    if (left() - reserve < (isColumn ? widthOf(id) + GAP : extra)) break;
    widths[id] = widthOf(id) + extra;
  }

  // The arguments take what is over. What is missing comes out of the widest columns.
  const filler = widths.arguments ? "arguments" : "tool";
  if (left() > 0) widths[filler] = (widths[filler] ?? 0) + left();
  const shown = COLUMN_IDS.filter((id) => widths[id]);
  while (left() < 0) {
    const widest = shown.reduce((one, other) => ((widths[other] ?? 0) > (widths[one] ?? 0) ? other : one));
    if ((widths[widest] ?? 0) <= NARROWEST) break;
    widths[widest] = (widths[widest] ?? 0) - 1;
  }
  return Object.fromEntries(shown.map((id) => [id, widths[id]]));
}
