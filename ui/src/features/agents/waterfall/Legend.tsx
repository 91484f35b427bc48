import { X } from "lucide-react";
import type { Turn } from "../../../bindings";
import { ServerName, Swatch, useServerColour } from "../../../components/ServerName";
import { countOf, formatCount } from "../../../lib/format/quantities";
import { showInTraffic } from "../view";

export function Legend({ turn }: { turn: Turn }) {
  const colourOf = useServerColour();
  const { mcpServers, tools } = turn.metadata;
  return (
    <div className="waterfall-legend">
      {turn.source !== "wire" && (
        <>
          <span>
            <i className="bar-thinking" /> Thinking
          </span>
          <span>
            <i className="bar-working" /> Working
          </span>
          {turn.source === "transcript" && (
            <span>
              <i className="bar-waiting" /> Waiting <em>for sub-agents</em>
            </span>
          )}
        </>
      )}
      <div>
        {mcpServers.map(({ name, callsCount }) => (
          <button
            key={name}
            type="button"
            data-tooltip={`Show its ${countOf(callsCount, "call")}`}
            onClick={() => showInTraffic(turn.query, { do: "term", key: "server", value: name })}
          >
            <ServerName name={name} colour={colourOf(name)} />
            <span className="muted">{formatCount(callsCount)}</span>
          </button>
        ))}
        {tools.some((tool) => tool.serverName === null) && (
          <span>
            <Swatch colour="var(--built-in)" /> {turn.source === "model" ? "no such tool" : "built-in"}
          </span>
        )}
        {tools.some((tool) => tool.status === "error") && (
          <span>
            <X className="tone-error" /> error
          </span>
        )}
      </div>
    </div>
  );
}
