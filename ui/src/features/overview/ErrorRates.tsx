import { SectionHead } from "../../components/SectionHead";
import { ServerName } from "../../components/ServerName";
import { countOf, formatCount, formatShare } from "../../lib/format/quantities";
import type { Group } from "./groups";
import { showMarked } from "./links";
import { useFirstRows } from "./useFirstRows";

const AT_FIRST = 8;

export function ErrorRates({ of, groups }: { of: string; groups: Group[] }) {
  const ranked = groups
    .filter(({ period }) => period.rate.calls > 0)
    .sort((a, b) => b.period.rate.errors - a.period.rate.errors);
  const [shown, more] = useFirstRows("errors", ranked, AT_FIRST);
  const most = ranked[0]?.period.rate.errors ?? 0;

  return (
    <section aria-label="Errors">
      <SectionHead title="Errors" note="in agents’ tool calls, the most first">
        {more}
      </SectionHead>
      {ranked.length === 0 ? (
        <p className="overview-note">No tool call by an agent has ended in this time.</p>
      ) : (
        <table className="overview-table errors">
          <thead>
            <tr>
              <th>{of}</th>
              <td />
              <th className="number">Errors</th>
              <th className="number">Calls</th>
              <th className="number">Rate</th>
            </tr>
          </thead>
          <tbody>
            {shown.map(({ name, colour, period }) => {
              const { calls, errors, query } = period.rate;
              const showEnded = () => showMarked(`${query} status:ok,error`);
              const failed = {
                type: "button" as const,
                "aria-label": `${name}: ${countOf(errors, "failed call")}`,
                onClick: () => showMarked(`${query} status:error`),
              };
              return (
                <tr key={query}>
                  <th scope="row">
                    <button type="button" data-stop={errors === 0 || undefined} onClick={showEnded}>
                      <ServerName name={name} colour={colour} />
                    </button>
                  </th>
                  <td>
                    {errors > 0 && (
                      <button className="bar-track" tabIndex={-1} {...failed}>
                        <span style={{ width: `${(100 * errors) / most}%`, background: "var(--err)" }} />
                      </button>
                    )}
                  </td>
                  <td className="number">
                    {errors > 0 ? (
                      <button data-stop {...failed}>
                        {formatCount(errors)}
                      </button>
                    ) : (
                      "0"
                    )}
                  </td>
                  <td className="number">
                    <button type="button" tabIndex={-1} onClick={showEnded}>
                      {formatCount(calls)}
                    </button>
                  </td>
                  <td className="number">{formatShare(errors, calls)}</td>
                </tr>
              );
            })}
          </tbody>
        </table>
      )}
    </section>
  );
}
