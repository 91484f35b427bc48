import { ServerName } from "../../components/ServerName";
import { formatCount } from "../../lib/format/quantities";

interface WeightsProps {
  tokens: number;
  budget?: number;
  parts: { name: string; tokens: number; colour: string }[];
}

/** Where the Markdown's tokens go. */
export function Weights({ tokens, budget, parts }: WeightsProps) {
  return (
    <section className="weights" aria-label="Tokens">
      <p className="muted">
        <strong>{formatCount(tokens)}</strong> {budget ? `of ${formatCount(budget)} ` : ""}tokens, estimated
      </p>
      <div className="weights-bar" aria-hidden>
        {parts.map((part, at) => (
          <span
            key={at}
            style={{ width: `${(100 * part.tokens) / (budget ?? tokens)}%`, background: part.colour }}
          />
        ))}
      </div>
      {parts.map((part, at) => (
        <div key={at} className="checkbox-row">
          <ServerName name={part.name} colour={part.colour} />
          <span className="number push-right">{formatCount(part.tokens)}</span>
        </div>
      ))}
    </section>
  );
}
