import { formatCompact } from "../../lib/format/quantities";
import { showAllCalls } from "../../lib/navigation/links";

interface FigureProps {
  value: string;
  of: string;
  /** The filter for its calls, which a click then opens. */
  query?: string | false | null;
}

export function Figure({ value, of, query }: FigureProps) {
  const content = (
    <>
      <strong>{value}</strong> <span>{of}</span>
    </>
  );
  return query ? (
    <button
      type="button"
      className="rule-figure"
      data-tooltip="Show them in Traffic"
      onClick={() => showAllCalls(query)}
    >
      {content}
    </button>
  ) : (
    <p className="rule-figure">{content}</p>
  );
}

/** Tokens are estimates. */
export const Tokens = ({ count, of }: { count: number; of: string }) => (
  <Figure value={count === 0 ? "0" : `~${formatCompact(count)}`} of={`tokens ${of}`} />
);

export const plural = (count: number, noun: string) => (count === 1 ? noun : `${noun}s`);
