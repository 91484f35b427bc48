// Servers, agents and transports as the rows and series of the charts.

import type { AgentName, AgentSummary, Overview, Period, Series } from "../../bindings";
import { agentText } from "../../components/AgentLabel";
import { seriesColour } from "../../components/ServerName";
import { formatCount } from "../../lib/format/quantities";

export type Grouping = "server" | "agent";

export interface Group {
  name: string;
  colour: string;
  period: Period;
}

export interface Colours {
  server: (server: string) => string;
  agent: (agent: AgentName) => string;
}

/** Main first, then by name, so that colours do not move as the counts change. */
export function agentColours(agents: AgentSummary[]): Colours["agent"] {
  const names = agents
    .flatMap(({ agent }) => agent.name ?? [])
    .sort((a, b) => Number(b === "main") - Number(a === "main") || a.localeCompare(b));
  return ({ name }) => seriesColour(name === null ? -1 : names.indexOf(name));
}

export function groupsOf({ servers, agents }: Overview, by: Grouping, colours: Colours): Group[] {
  return by === "server"
    ? servers.map((period) => ({ name: period.server, colour: colours.server(period.server), period }))
    : agents.map((period) => ({
        name: agentText(period.agent),
        colour: colours.agent(period.agent),
        period,
      }));
}

export function transportGroups({ transports }: Overview): Group[] {
  return transports.map((period) => ({
    name: period.transport ?? "from a transcript",
    colour: seriesColour(-1),
    period,
  }));
}

export function seriesLook({ name }: Series, colours: Colours) {
  if (name.kind === "server") return { name: name.of, colour: colours.server(name.of) };
  if (name.kind === "agent") return { name: agentText(name.of), colour: colours.agent(name.of) };
  return { name: `${formatCount(name.of)} others`, colour: "var(--heat-4)" };
}

/** There are more servers than colours. Where two that share one meet in a chart, the second is hatched. */
export function toldApart<Look extends { colour: string }>(looks: Look[]): Look[] {
  return looks.map((look, at) => {
    const twins = looks.slice(0, at).filter(({ colour }) => colour === look.colour).length;
    const angle = [45, 135, 0, 90][(twins - 1) % 4];
    const hatched = `repeating-linear-gradient(${angle}deg, ${look.colour} 0 2.5px, var(--bg) 2.5px 3.5px)`;
    return twins === 0 ? look : { ...look, colour: hatched };
  });
}
