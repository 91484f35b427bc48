import type { AgentName, HeatCell, Overview } from "../../bindings";
import { AgentLabel, agentText } from "../../components/AgentLabel";
import { SectionHead } from "../../components/SectionHead";
import { ServerName, useServerColour } from "../../components/ServerName";
import { filterTerm } from "../../lib/filter";
import { countOf, formatCount } from "../../lib/format/quantities";
import { showCalls } from "../../lib/navigation/links";
import { heatGrid, SHADES, shadeOf } from "./heat";
import { useFirstRows } from "./useFirstRows";
import "./HeatMap.css";

const TOOL_CALLS = "method:tools/call";

function Cell({ cell: { agent, server, calls, errors, query }, most }: { cell: HeatCell; most: number }) {
  const failed = errors > 0 ? `, ${formatCount(errors)} failed` : "";
  const label = `${agentText(agent)} to ${server}: ${countOf(calls, "call")}${failed}`;
  return (
    <button
      type="button"
      className="heat-cell"
      style={{ background: `var(--heat-${shadeOf(calls, most)})` }}
      aria-label={label}
      data-tooltip={label}
      onClick={() => showCalls(query)}
    >
      {formatCount(calls)}
    </button>
  );
}

export function HeatMap({ overview: { heat, agents } }: { overview: Overview }) {
  const colourOf = useServerColour();
  const { servers, rows } = heatGrid(heat);
  const [shown, more] = useFirstRows(rows);
  const most = Math.max(1, ...heat.map((cell) => cell.calls));
  function showAgent({ name, client }: AgentName) {
    const summary = agents.find(({ agent }) => agent.name === name && agent.client === client);
    if (summary) showCalls(`${summary.query} ${TOOL_CALLS}`);
  }

  return (
    <section aria-label="Who calls what">
      <SectionHead title="Who calls what" note="tool calls, agent × server">
        {heat.length > 0 && (
          <span className="heat-scale muted" aria-hidden>
            1
            {Array.from({ length: SHADES }, (_, shade) => (
              <i key={shade} style={{ background: `var(--heat-${shade + 1})` }} />
            ))}
            {formatCount(most)}
          </span>
        )}
      </SectionHead>
      {heat.length === 0 ? (
        <p className="overview-note">No tool was called in this time.</p>
      ) : (
        <div className="heat-scroll">
          <table className="server-table heat" style={{ minWidth: 150 + 72 * servers.length }}>
            <thead>
              <tr>
                <th>Agent</th>
                {servers.map((server) => (
                  <th key={server}>
                    <button
                      type="button"
                      onClick={() => showCalls(`${filterTerm("server", server)} ${TOOL_CALLS}`)}
                    >
                      <ServerName name={server} colour={colourOf(server)} />
                    </button>
                  </th>
                ))}
                <th className="number">Total</th>
              </tr>
            </thead>
            <tbody>
              {shown.map(({ agent, total, cells }) => (
                <tr key={JSON.stringify(agent)}>
                  <th scope="row">
                    <button type="button" data-stop onClick={() => showAgent(agent)}>
                      <AgentLabel agent={agent} />
                    </button>
                  </th>
                  {cells.map((cell, column) => (
                    <td key={servers[column]}>{cell ? <Cell cell={cell} most={most} /> : "–"}</td>
                  ))}
                  <td className="number">
                    <button type="button" tabIndex={-1} onClick={() => showAgent(agent)}>
                      {formatCount(total)}
                    </button>
                  </td>
                </tr>
              ))}
            </tbody>
          </table>
        </div>
      )}
      {more}
    </section>
  );
}
