import type { FailureCause } from "../../bindings";
import { SectionHead } from "../../components/SectionHead";
import { ServerName, useServerColour } from "../../components/ServerName";
import { formatCount } from "../../lib/format/quantities";
import { formatMoment } from "../../lib/format/times";
import { showCalls } from "../../lib/navigation/links";
import { useFirstRows } from "./useFirstRows";
import "./FailureCauses.css";

export function FailureCauses({ causes, rarer }: { causes: FailureCause[]; rarer: number }) {
  const colourOf = useServerColour();
  const [shown, more] = useFirstRows(causes);
  return (
    <section aria-label="Failures by cause">
      <SectionHead
        title="Failures by cause"
        note={
          rarer > 0
            ? `the ${causes.length} most frequent of ${formatCount(causes.length + rarer)}`
            : "the most frequent first"
        }
      />
      {causes.length === 0 && <p className="overview-note">No call failed in this time.</p>}
      <ul className="causes">
        {shown.map(({ server, cause, calls, tools, lastAt, query }) => (
          <li key={query}>
            <button type="button" data-stop data-tooltip={cause} onClick={() => showCalls(query)}>
              <strong className="number">{formatCount(calls)}×</strong>
              <code className="truncate">{cause}</code>
              <span className="cause-where muted">
                <ServerName name={server} colour={colourOf(server)} />
                <span className="truncate">{tools.join(", ")}</span>
                <span className="number push-right">last {formatMoment(lastAt, "minutes")}</span>
              </span>
            </button>
          </li>
        ))}
      </ul>
      {more}
    </section>
  );
}
