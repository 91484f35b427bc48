import type { Comparison } from "../../bindings";
import { countOf } from "../../lib/format/quantities";
import { BlockFrame } from "../payload/BlockFrame";
import "./OutcomeView.css";

const SIGNS = { added: "+", removed: "−", changed: "" };

/** What differs between two values, place by place. */
export function ComparisonView({ label, comparison }: { label: string; comparison: Comparison }) {
  const { changes, more } = comparison;
  const note = changes.length > 0 ? countOf(changes.length + more, "difference") : "no differences";
  return (
    <BlockFrame label={label} note={note} data-same={changes.length === 0}>
      {changes.map(({ path, lines }, index) => (
        <div key={index} className="difference">
          <code>{path || "the whole value"}</code>
          {lines.map(({ side, text }, at) => (
            <pre key={at} data-side={side}>
              <span>{side && SIGNS[side]}</span>
              {text}
            </pre>
          ))}
        </div>
      ))}
      {more > 0 && <p className="pane-note">{countOf(more, "more difference")} not shown.</p>}
    </BlockFrame>
  );
}
