import { Loaded } from "../../components/Loaded";
import { SectionHead } from "../../components/SectionHead";
import { ServerName, useServerColour } from "../../components/ServerName";
import { withoutEscapes } from "../../lib/connections";
import { countOf, formatCount } from "../../lib/format/quantities";
import { formatMoment } from "../../lib/format/times";
import { showMarked } from "./links";
import { useCauses } from "./queries";
import { useFirstRows } from "./useFirstRows";
import "./FailureCauses.css";

const AT_FIRST = 5;
const ROW_HEIGHT = 46;

/** There are at most as many causes as `errors`, which says how much room to keep. */
export function FailureCauses({ errors }: { errors: number }) {
  const colourOf = useServerColour();
  const query = useCauses();
  const { causes = [], more: rarer = 0 } = query.data ?? {};
  const [shown, more, all] = useFirstRows("causes", causes, AT_FIRST);
  return (
    <section className="causes" aria-label="Failures by cause">
      <SectionHead title="Failures by cause" note="the most sessions first">
        {more}
      </SectionHead>
      <Loaded query={query} what="the causes" height={ROW_HEIGHT * Math.min(Math.max(errors, 1), AT_FIRST)}>
        {() => (
          <>
            {causes.length === 0 && <p className="overview-note">No call failed in this time.</p>}
            <ul>
              {shown.map(({ server, cause, calls, sessions, tools, lastAt, query }) => (
                <li key={query}>
                  <button type="button" data-stop onClick={() => showMarked(query)}>
                    <code className="truncate" data-tooltip={withoutEscapes(cause)}>
                      {withoutEscapes(cause)}
                    </code>{" "}
                    <strong className="number">{countOf(sessions, "session")}</strong>{" "}
                    <span className="cause-where muted">
                      <ServerName name={server} colour={colourOf(server)} />{" "}
                      <span className="truncate">{tools.join(", ")}</span>
                    </span>{" "}
                    <span className="number muted">
                      {countOf(calls, "call")}, last {formatMoment(lastAt, "minutes")}
                    </span>
                  </button>
                </li>
              ))}
            </ul>
            {all && rarer > 0 && (
              <p className="overview-note">
                And {formatCount(rarer)} rarer. A filter such as <code>server:</code> brings them up.
              </p>
            )}
          </>
        )}
      </Loaded>
    </section>
  );
}
