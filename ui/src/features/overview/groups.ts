// Servers, agents and transports as the rows and series of the charts.

import type { AgentName, AgentSummary, Overview, Period } from "../../bindings";
import { agentText } from "../../components/AgentLabel";
import { seriesColour } from "../../components/ServerName";

export type Grouping = "server" | "agent";

export interface Group {
  name: string;
  colour: string;
  period: Period;
}

/** Main first, then by name, so that neither colours nor levels move as the counts change. Unknown is last. */
export function agentOrder(a: AgentName, b: AgentName): number {
  const rank = ({ name }: AgentName) => (name === "main" ? 0 : name === null ? 2 : 1);
  return rank(a) - rank(b) || agentText(a).localeCompare(agentText(b));
}

export function agentColours(agents: AgentSummary[]): (agent: AgentName) => string {
  const names = agents
    .map(({ agent }) => agent)
    .sort(agentOrder)
    .map(({ name }) => name);
  return ({ name }) => seriesColour(name === null ? -1 : names.indexOf(name));
}

export function serverGroups({ servers }: Overview, colourOf: (server: string) => string): Group[] {
  return servers.map((period) => ({ name: period.server, colour: colourOf(period.server), period }));
}

export function agentGroups({ agents }: Overview): Group[] {
  const colourOf = agentColours(agents);
  return agents.map((period) => ({ name: agentText(period.agent), colour: colourOf(period.agent), period }));
}

export function transportGroups({ transports }: Overview): Group[] {
  return transports.map((period) => ({
    name: period.transport ?? "not relayed",
    colour: seriesColour(-1),
    period,
  }));
}
