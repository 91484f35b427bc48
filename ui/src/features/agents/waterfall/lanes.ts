// A turn as lanes. Times are milliseconds from the turn's start.

import type { ToolUse, TurnAgent, TurnDetail, TurnStep } from "../../../bindings";

export interface Stretch {
  from: number;
  to: number;
}

export interface PlacedCall extends Stretch {
  tool: ToolUse;
  /** It started a sub-agent, whose own lane shows it. */
  spawns: boolean;
}

export interface PlacedStep extends Stretch {
  step: TurnStep;
}

export interface Lane {
  key: string;
  agent: TurnAgent;
  /** The index of its parent's lane. */
  parent: number | null;
  span: Stretch;
  working: Stretch[];
  waiting: Stretch[];
  steps: PlacedStep[];
  calls: PlacedCall[];
}

export interface Layout {
  length: number;
  lanes: Lane[];
}

const byStart = (a: Stretch, b: Stretch) => a.from - b.from;

function union(stretches: Stretch[]): Stretch[] {
  const merged: Stretch[] = [];
  for (const { from, to } of stretches.toSorted(byStart)) {
    const last = merged.at(-1);
    if (last && from <= last.to) last.to = Math.max(last.to, to);
    else merged.push({ from, to });
  }
  return merged;
}

function without(stretches: Stretch[], holes: Stretch[]): Stretch[] {
  const gaps = union(holes);
  return union(stretches).flatMap(({ from, to }) => {
    const inside = gaps.filter((gap) => gap.to > from && gap.from < to);
    const ends = [...inside.map((gap) => gap.from), to];
    return [from, ...inside.map((gap) => gap.to)]
      .map((start, index) => ({ from: start, to: ends[index] ?? to }))
      .filter((piece) => piece.to > piece.from);
  });
}

/** Agents come depth first, so a parent is the nearest lane above that is one level up. */
function parentOf(agents: TurnAgent[], index: number): number | null {
  const found = agents.slice(0, index).findLastIndex(({ depth }) => depth + 1 === agents[index]?.depth);
  return found === -1 ? null : found;
}

export function layOut({ turn, steps }: TurnDetail): Layout {
  const { agents } = turn;
  const origin = Math.min(...[turn, ...agents].map(({ startedAt }) => Date.parse(startedAt)));
  const at = (time: string) => Date.parse(time) - origin;
  const spawned = new Map(agents.flatMap((agent) => (agent.spawnedBy ? [[agent.spawnedBy, agent]] : [])));

  function placeCall(tool: ToolUse): PlacedCall {
    const from = at(tool.startedAt);
    const child = spawned.get(tool.toolUseId ?? "");
    // A sub-agent that has not reported yet keeps its caller waiting for as long as it has run.
    const took = tool.executionTime ?? (child ? Math.max(0, at(child.endedAt) - from) : 0);
    return { tool, from, to: from + took, spawns: child !== undefined };
  }
  // A step is noted when it ends. Thinking that was not timed is a point, not a guess.
  const placeStep = (step: TurnStep): PlacedStep => ({
    step,
    from: Math.max(0, at(step.at) - (step.durationMs ?? 0)),
    to: at(step.at),
  });

  const parents = agents.map((_, index) => parentOf(agents, index));
  const lanes = agents.map((agent, index): Lane => {
    const span = { from: at(agent.startedAt), to: at(agent.endedAt) };
    const calls = agent.tools
      .flatMap((tool) => turn.metadata.tools[tool] ?? [])
      .map(placeCall)
      .sort(byStart);
    const own = steps.filter((step) => step.agentId === agent.agentId).map(placeStep);
    const inBackground = agents
      .filter((_, other) => parents[other] === index)
      .map((child) => ({ from: Math.max(span.to, at(child.startedAt)), to: at(child.endedAt) }))
      .filter(({ from, to }) => to > from);
    const waiting = without(
      [...calls.filter((call) => call.spawns), ...inBackground],
      [...calls.filter((call) => !call.spawns), ...own].filter(({ from, to }) => to > from),
    );
    return {
      key: JSON.stringify([agent.agentId, agent.agentId === null && agent.agent]),
      agent,
      parent: parents[index] ?? null,
      span,
      // The wire shows calls, and nothing of what their agent did in between.
      working: turn.source === "wire" ? [] : without([span], waiting),
      waiting,
      steps: own,
      calls,
    };
  });
  return { lanes, length: Math.max(1, at(turn.endedAt), ...lanes.map(({ span }) => span.to)) };
}
