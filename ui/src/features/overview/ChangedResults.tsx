import { useQuery } from "@tanstack/react-query";
import { type ChangedTool, commands, type ResultChange } from "../../bindings";
import { ErrorState } from "../../components/EmptyState";
import { SectionHead } from "../../components/SectionHead";
import { ServerName, useServerColour } from "../../components/ServerName";
import { dataOf } from "../../lib/data/ipc";
import { keys } from "../../lib/data/keys";
import { stoppable } from "../../lib/data/stopping";
import { countOf, formatCount } from "../../lib/format/quantities";
import { RESULT_CHANGES } from "../../lib/resultChanges";
import { showMarked } from "./links";
import { useSelection } from "./queries";
import { useFirstRows } from "./useFirstRows";
import "./ChangedResults.css";

const CHANGES = Object.keys(RESULT_CHANGES) as ResultChange[];

function Row({ row, colour }: { row: ChangedTool; colour: string }) {
  return (
    <tr>
      <th scope="row">
        <button type="button" data-stop onClick={() => showMarked(row.query)}>
          <code className="truncate" data-tooltip={row.tool}>
            {row.tool}
          </code>
        </button>
      </th>
      <td>
        <ServerName name={row.server} colour={colour} />
      </td>
      <td className="number">
        {formatCount(row.changed)} of {formatCount(row.compared)}
      </td>
      {CHANGES.map((change) => (
        <td key={change} className="number">
          {row[change] === 0 ? (
            "–"
          ) : (
            <button
              type="button"
              aria-label={`${RESULT_CHANGES[change].label}: ${countOf(row[change], "call")} of ${row.tool}`}
              onClick={() => showMarked(`${row.query} changed:${change}`)}
            >
              {formatCount(row[change])}
            </button>
          )}
        </td>
      ))}
    </tr>
  );
}

/** It is there only if a client has changed a result, so it stands last, where it moves nothing. */
export function ChangedResults() {
  const [selection, colourOf] = [useSelection(), useServerColour()];
  const {
    data: tools = [],
    error,
    refetch,
  } = useQuery({
    queryKey: keys.summaries("changedResults", ...selection),
    queryFn: ({ signal }) =>
      stoppable(signal, (ticket) => dataOf(commands.changedResults(...selection, ticket))),
  });
  const [shown, more] = useFirstRows("changed results", tools, 8);
  if (error)
    return <ErrorState title="Could not count the changed results" error={error} onRetry={refetch} />;
  if (tools.length === 0) return null;
  const changed = tools.reduce((sum, tool) => sum + tool.changed, 0);
  return (
    <section className="overview-changed" aria-label="Changed by the client">
      <SectionHead
        title="Changed by the client"
        note={`${countOf(changed, "result")} did not reach the model as sent`}
      >
        {more}
      </SectionHead>
      <table className="overview-table changed">
        <thead>
          <tr>
            <th>Tool</th>
            <th>Server</th>
            <th
              className="number"
              data-tooltip="Of the calls for which a client’s history says what the model got"
            >
              Changed
            </th>
            {CHANGES.map((change) => (
              <th key={change} className="number">
                {RESULT_CHANGES[change].label}
              </th>
            ))}
          </tr>
        </thead>
        <tbody>
          {shown.map((row) => (
            <Row key={row.query} row={row} colour={colourOf(row.server)} />
          ))}
        </tbody>
      </table>
    </section>
  );
}
