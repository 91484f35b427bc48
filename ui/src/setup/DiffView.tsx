import type { Diff, DiffLine } from "../bindings";
import { visible } from "./choices";
import "./DiffView.css";

const SIGNS = { both: "", removed: "−", added: "+" };

export function DiffCounts({ diff }: { diff: Diff }) {
  return (
    <span className="diff-counts mono">
      <span className="tone-ok">+{diff.added}</span> <span className="tone-error">−{diff.removed}</span>
    </span>
  );
}

export function DiffView({ diff }: { diff: Diff }) {
  const last = diff.hunks.at(-1)?.at(-1);
  const digits = String(Math.max(last?.old ?? 0, last?.new ?? 0)).length;
  return (
    <div className="diff mono" style={{ "--digits": digits } as React.CSSProperties}>
      {diff.hunks.map((hunk, at) => {
        const skipped = (hunk[0]?.old ?? 1) - 1 - (diff.hunks[at - 1]?.at(-1)?.old ?? 0);
        return (
          <div key={hunk[0]?.old}>
            {skipped > 0 && (
              <div className="diff-gap">
                {skipped === 1 ? "1 unchanged line" : `${skipped.toLocaleString("en-US")} unchanged lines`}
              </div>
            )}
            {hunk.map((line) => (
              <Line key={`${line.old}:${line.new}`} line={line} />
            ))}
          </div>
        );
      })}
    </div>
  );
}

function Line({ line }: { line: DiffLine }) {
  const text = line.pieces.map((piece) => piece.text).join("");
  const indent = /^[ \t]*/.exec(text)?.[0].replaceAll("\t", "    ").length ?? 0;
  let offset = 0;
  return (
    <div className="diff-line" data-side={line.side}>
      <span className="diff-number">{line.old}</span>
      <span className="diff-number">{line.new}</span>
      <span className="diff-sign">{SIGNS[line.side]}</span>
      <code style={{ "--hang": `${Math.min(indent, 24) + 2}ch` } as React.CSSProperties}>
        {line.pieces.map((piece) => {
          offset += piece.text.length;
          return piece.changed ? <mark key={offset}>{visible(piece.text)}</mark> : visible(piece.text);
        })}
      </code>
    </div>
  );
}
