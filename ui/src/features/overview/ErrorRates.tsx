import { SectionHead } from "../../components/SectionHead";
import { ServerName } from "../../components/ServerName";
import { countOf, formatCount, formatShare } from "../../lib/format/quantities";
import { showCalls } from "../../lib/navigation/links";
import type { Group } from "./groups";
import { useFirstRows } from "./useFirstRows";

export function ErrorRates({ of, groups }: { of: string; groups: Group[] }) {
  const [shown, more] = useFirstRows(groups);
  const worst = Math.max(...groups.map(({ period }) => period.rate.errors / Math.max(period.rate.calls, 1)));
  // A full bar is a round share, so that a single failure in thousands does not look like an outage.
  const full = [0.1, 0.25, 0.5].find((share) => worst <= share) ?? 1;

  return (
    <section aria-label="Errors">
      <SectionHead title="Errors" note={`share of agents’ tool calls, 0 to ${100 * full}%`} />
      <table className="server-table errors">
        <thead>
          <tr>
            <th>{of}</th>
            <th aria-label="Share" />
            <th className="number">Rate</th>
            <th className="number">Errors</th>
            <th className="number">Calls</th>
          </tr>
        </thead>
        <tbody>
          {shown.map(({ name, colour, period }) => {
            const { calls, errors, query } = period.rate;
            const failed = {
              type: "button" as const,
              title: `Show its ${countOf(errors, "failed call")}`,
              onClick: () => showCalls(`${query} status:error`),
            };
            return (
              <tr key={query}>
                <th scope="row">
                  <button
                    type="button"
                    onClick={() => showCalls(calls > 0 ? `${query} status:ok,error` : period.query)}
                  >
                    <ServerName name={name} colour={colour} />
                  </button>
                </th>
                <td>
                  {errors > 0 ? (
                    <button className="error-track" tabIndex={-1} {...failed}>
                      <span style={{ width: `${(100 * errors) / calls / full}%` }} />
                    </button>
                  ) : (
                    <div className="error-track" />
                  )}
                </td>
                <td className="number">{calls > 0 ? formatShare(errors, calls) : "–"}</td>
                <td className="number">
                  {errors > 0 ? (
                    <button data-stop {...failed}>
                      {formatCount(errors)}
                    </button>
                  ) : (
                    "0"
                  )}
                </td>
                <td className="number">{formatCount(calls)}</td>
              </tr>
            );
          })}
        </tbody>
      </table>
      {more}
    </section>
  );
}
