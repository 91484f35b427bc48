import type { AgentName, HeatCell } from "../../bindings";

export const SHADES = 5;

export interface HeatRow {
  agent: AgentName;
  total: number;
  /** In the order of the grid's servers. */
  cells: (HeatCell | undefined)[];
}

function busiestFirst(cells: HeatCell[], keyOf: (cell: HeatCell) => string) {
  const groups = new Map<string, { first: HeatCell; total: number; cells: HeatCell[] }>();
  for (const cell of cells) {
    const group = groups.get(keyOf(cell)) ?? { first: cell, total: 0, cells: [] };
    group.total += cell.calls;
    group.cells.push(cell);
    groups.set(keyOf(cell), group);
  }
  return [...groups.values()].sort((a, b) => b.total - a.total);
}

/** The busiest agent and server come first, and unknown agents last. */
export function heatGrid(cells: HeatCell[]): { servers: string[]; rows: HeatRow[] } {
  const servers = busiestFirst(cells, (cell) => cell.server).map(({ first }) => first.server);
  const rows = busiestFirst(cells, (cell) => JSON.stringify(cell.agent)).map(({ first, total, cells }) => ({
    agent: first.agent,
    total,
    cells: servers.map((server) => cells.find((cell) => cell.server === server)),
  }));
  return {
    servers,
    rows: rows.sort((a, b) => Number(a.agent.name === null) - Number(b.agent.name === null)),
  };
}

/** From 1 to `SHADES`, by square root, so that one busy pair does not wash out the rest. */
export function shadeOf(calls: number, most: number): number {
  return Math.max(1, Math.ceil(SHADES * Math.sqrt(calls / most)));
}
