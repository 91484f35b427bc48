import { ChevronRight } from "lucide-react";
import type { LeftOut, LeftOutReason, ToolsOptions } from "../../bindings";
import { SectionHead } from "../../components/SectionHead";
import { Swatch, useServerColour } from "../../components/ServerName";
import { countOf, formatCount } from "../../lib/format/quantities";
import { showEvidence } from "./view";

const MAX_ROWS = 100;

export function LeftOutList({ leftOut, options }: { leftOut: LeftOut[]; options: ToolsOptions }) {
  const colourOf = useServerColour();
  if (leftOut.length === 0) return null;
  const reasons: Record<LeftOutReason, string> = {
    budget: "Over the token budget",
    tool_limit: `Over the ${options.maxTools}-tool limit`,
    few_calls: `Fewer than ${options.minCalls} calls`,
    not_accepted: "Has values, not accepted",
    odd_name: "Name unsafe to show",
  };
  const groups = Object.entries(reasons)
    .map(([reason, title]) => ({ title, rows: leftOut.filter((row) => row.reason === reason) }))
    .filter(({ rows }) => rows.length > 0);
  return (
    <section className="left-out" aria-label="Left out">
      <SectionHead title="Left out" note={formatCount(leftOut.length)} />
      {groups.map(({ title, rows }) => (
        <details key={rows[0]?.reason}>
          <summary className="pane-row">
            <ChevronRight />
            <span className="truncate">{title}</span>
            <span className="number">{formatCount(rows.length)}</span>
          </summary>
          {rows.slice(0, MAX_ROWS).map(({ server, tool, statement, calls, query }, at) => (
            <button
              key={at}
              type="button"
              className="pane-row"
              data-tooltip={`${server}: ${statement}`}
              onClick={() => showEvidence(query)}
            >
              <Swatch colour={colourOf(server)} />
              <code className="truncate">{tool ?? server}</code>
              <span className="muted number">{countOf(calls, "call")}</span>
            </button>
          ))}
          {rows.length > MAX_ROWS && (
            <p className="playbook-note">{formatCount(rows.length - MAX_ROWS)} more</p>
          )}
        </details>
      ))}
    </section>
  );
}
