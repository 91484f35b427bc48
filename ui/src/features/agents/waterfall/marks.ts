// Calls as marks in pixels. However many calls a lane has, it draws no more marks than fit across it.

import type { Lane, PlacedCall, Stretch } from "./lanes";

export const MARK_WIDTH = 5;
const MARK_GAP = 1;
const MAX_ROWS = 3;
/** Sub-agents that start within this of each other hang from one line. */
const TRUNK_REACH = 48;

export interface Mark {
  left: number;
  width: number;
  /** Calls that ran at the same time share the lane's height: this is `row` of `rows`. */
  row: number;
  rows: number;
  calls: PlacedCall[];
}

/** Where a stretch is drawn in a track, cut at its edges. Null if it is out of view. */
export function place({ from, to }: Stretch, view: Stretch, track: number, least: number) {
  if (to < view.from || from > view.to) return null;
  const x = (ms: number) => ((ms - view.from) / (view.to - view.from)) * track;
  const left = Math.max(0, Math.min(x(from), track - least));
  return { left, width: Math.max(least, Math.min(x(to), track) - left) };
}

/** Gives each call the first row that is free, within each run of calls that overlap in time. */
function stack(calls: PlacedCall[]) {
  let ends: number[] = [];
  return calls.map((call) => {
    if (ends.every((end) => end <= call.from)) ends = [];
    const free = ends.findIndex((end) => end <= call.from);
    const row = free === -1 ? Math.min(ends.length, MAX_ROWS - 1) : free;
    const hidden = free === -1 && ends.length === MAX_ROWS;
    ends[row] = Math.max(ends[row] ?? 0, call.to);
    return { call, row, run: ends, hidden };
  });
}

/** `calls` are in order of their start. Those too close to tell apart become one mark. */
export function marksOf(calls: PlacedCall[], view: Stretch, track: number): Mark[] {
  const marks: Mark[] = [];
  for (const { call, row, run, hidden } of stack(calls)) {
    const box = place(call, view, track, MARK_WIDTH);
    if (!box) continue;
    const mark = { ...box, row, rows: run.length, calls: [call] };
    const sharesHeight = (other: Mark) =>
      other.row / other.rows < (row + 1) / mark.rows && row / mark.rows < (other.row + 1) / other.rows;
    const touched = marks.filter(
      (other) => sharesHeight(other) && other.left + other.width + MARK_GAP > box.left,
    );
    const host = touched.findLast((other) => hidden || box.left < other.left + MARK_WIDTH + MARK_GAP);
    const after = Math.max(...touched.map((other) => other.left + MARK_WIDTH + MARK_GAP), box.left);
    const rest = box.left + box.width - after;
    if (host && (hidden || rest < MARK_WIDTH)) {
      // Only time that a call took widens its host, or a dense lane would melt into one bar.
      if (box.width > MARK_WIDTH) host.width = Math.max(host.width, box.left + box.width - host.left);
      host.calls.push(call);
    } else {
      // A long call gives way to a short one just before it, so that neither takes the other's colour.
      for (const other of touched) other.width = Math.min(other.width, after - other.left - MARK_GAP);
      marks.push({ ...mark, left: after, width: host ? rest : box.width });
    }
  }
  return marks;
}

/** For each sub-agent that starts in view: down from its parent's lane at `trunk`, and across to `start`. */
export function branchesOf(lanes: Pick<Lane, "parent" | "span">[], view: Stretch, track: number) {
  const trunks = new Map<number, number>();
  return lanes.flatMap(({ parent, span }, lane) => {
    const start = place({ from: span.from, to: span.from }, view, track, 0)?.left;
    if (parent === null || start === undefined) return [];
    const shared = trunks.get(parent);
    const trunk =
      shared !== undefined && shared < start && start - shared <= TRUNK_REACH ? shared : start - MARK_WIDTH;
    trunks.set(parent, trunk);
    return { parent, lane, trunk, start };
  });
}
