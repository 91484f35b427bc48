import type { HeatMap as Heat, HeatCell } from "../../bindings";
import { AgentLabel, agentText } from "../../components/AgentLabel";
import { SectionHead } from "../../components/SectionHead";
import { ServerName } from "../../components/ServerName";
import { countOf, formatCount } from "../../lib/format/quantities";
import { type Colours, seriesLook } from "./groups";
import { showMarked } from "./links";
import { useFirstRows } from "./useFirstRows";
import "./HeatMap.css";

const AT_FIRST = 6;
const SHADES = 5;

function Cell({
  name,
  cell: { calls, errors, query },
  most,
}: {
  name: string;
  cell: HeatCell;
  most: number;
}) {
  const label = `${name}: ${countOf(calls, "call")}${errors > 0 ? `, ${formatCount(errors)} failed` : ""}`;
  // By square root, so that one busy pair does not wash out the rest.
  const shade = Math.ceil(SHADES * Math.sqrt(calls / most));
  return (
    <button
      type="button"
      className="heat-cell"
      style={{ background: `var(--heat-${shade})` }}
      aria-label={label}
      data-tooltip={label}
      onClick={() => showMarked(query)}
    >
      {formatCount(calls)}
    </button>
  );
}

export function HeatMap({ heat: { columns, rows }, colours }: { heat: Heat; colours: Colours }) {
  const [shown, more] = useFirstRows("heat", rows, AT_FIRST);
  const servers = columns.map((column) => ({ ...column, ...seriesLook(column, colours) }));
  const most = Math.max(1, ...rows.flatMap(({ cells }) => cells.map(({ calls }) => calls)));

  return (
    <section aria-label="Who calls what">
      <SectionHead title="Who calls what" note="tool calls, agent × server">
        {more}
      </SectionHead>
      {rows.length === 0 ? (
        <p className="overview-note">No tool was called in this time.</p>
      ) : (
        <table className="overview-table heat">
          <thead>
            <tr>
              <th>Agent</th>
              {servers.map(({ name, colour, query }) => (
                <th key={query}>
                  <button type="button" onClick={() => showMarked(query)}>
                    <ServerName name={name} colour={colour} />
                  </button>
                </th>
              ))}
              <th className="number">Total</th>
            </tr>
          </thead>
          <tbody>
            {shown.map(({ agent, calls, query, cells }) => (
              <tr key={query}>
                <th scope="row">
                  <button type="button" data-stop onClick={() => showMarked(query)}>
                    <AgentLabel agent={agent} />
                  </button>
                </th>
                {cells.map((cell, column) => (
                  <td key={cell.query}>
                    {cell.calls > 0 ? (
                      <Cell
                        name={`${agentText(agent)} to ${servers[column]?.name}`}
                        cell={cell}
                        most={most}
                      />
                    ) : (
                      "–"
                    )}
                  </td>
                ))}
                <td className="number">
                  <button type="button" tabIndex={-1} onClick={() => showMarked(query)}>
                    {formatCount(calls)}
                  </button>
                </td>
              </tr>
            ))}
          </tbody>
        </table>
      )}
    </section>
  );
}
