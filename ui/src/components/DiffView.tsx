import type { Diff, DiffLine } from "../bindings";
import { visible } from "../lib/format/visible";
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
          const Piece = piece.changed ? "mark" : "span";
          return <Piece key={offset}>{unbroken(visible(piece.text))}</Piece>;
        })}
      </code>
    </div>
  );
}

/** Browsers break a line after any hyphen, which would split `"--"` in two. */
function unbroken(text: string) {
  let offset = 0;
  return text.split(/("-[^"\s]{0,24}",?)/).map((part, at) => {
    offset += part.length;
    return at % 2 === 0 ? (
      part
    ) : (
      <span key={offset} className="diff-word">
        {part}
      </span>
    );
  });
}
