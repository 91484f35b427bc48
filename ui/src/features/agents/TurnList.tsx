import { useVirtualizer } from "@tanstack/react-virtual";
import { CircleX } from "lucide-react";
import { useEffect, useEffectEvent, useReducer, useRef } from "react";
import type { ListedTurn, TurnSort } from "../../bindings";
import { ImportHint } from "../../components/imports/ImportOffer";
import { useActions } from "../../lib/actions/registry";
import { countOf, formatCompact, formatCount, formatDuration } from "../../lib/format/quantities";
import { formatMoment, msBetween } from "../../lib/format/times";
import { useParam } from "../../lib/navigation/location";
import { turnTag } from "../../lib/turns";
import { selectTurn } from "./view";
import "./TurnList.css";

const ROW_HEIGHT = 59;

function Live({ turn: { running, liveUntil } }: { turn: ListedTurn }) {
  const [, expire] = useReducer((count) => count + 1, 0);
  const left = liveUntil === null ? 0 : Date.parse(liveUntil) - Date.now();
  useEffect(() => {
    const timer = left > 0 ? setTimeout(expire, left) : undefined;
    return () => clearTimeout(timer);
  }, [left]);
  if (!running && left <= 0) return null;
  return (
    <span
      className="turn-live tone-ok"
      data-tooltip={running ? "Under way" : "Active in the last 30 seconds"}
    >
      live
    </span>
  );
}

/** The figure that the list is sorted by, or else its calls. */
function figureOf(turn: ListedTurn, sort: TurnSort): string {
  if (sort === "duration") return formatDuration(msBetween(turn.startedAt, turn.endedAt));
  if (sort === "tokens")
    return turn.tokens === null ? "no token count" : `${formatCompact(turn.tokens)} tokens`;
  return countOf(turn.mcpCalls, "call");
}

function TurnRow({ turn, sort }: { turn: ListedTurn; sort: TurnSort }) {
  const tag = turnTag(turn);
  return (
    <>
      <span className="turn-row-line">
        <strong className="truncate" data-tooltip={turn.title}>
          {turn.title}
        </strong>
        {tag && (
          <span className="turn-tag" data-tooltip={tag.meaning}>
            {tag.word}
          </span>
        )}
      </span>
      <span className="turn-row-line small muted">
        <span className="turn-row-facts">
          {`${formatMoment(turn.startedAt, "minutes")} · `}
          <span className="truncate" data-tooltip={turn.caller}>
            {turn.caller ?? countOf(turn.agentCount, "agent")}
          </span>
          {` · ${figureOf(turn, sort)}`}
        </span>
        <Live turn={turn} />
        {turn.mcpErrors > 0 && (
          <span className="turn-errors tone-error" data-tooltip={countOf(turn.mcpErrors, "failed MCP call")}>
            <CircleX role="img" aria-label="Errors" />
            {formatCount(turn.mcpErrors)}
          </span>
        )}
      </span>
    </>
  );
}

interface TurnListProps {
  turns: ListedTurn[];
  selected: number;
  onNearEnd: () => void;
}

export function TurnList({ turns, selected, onNearEnd }: TurnListProps) {
  const sort = useParam("agents", "sort");
  const scroller = useRef<HTMLDivElement>(null);
  const rows = useVirtualizer({
    count: turns.length,
    getScrollElement: () => scroller.current,
    estimateSize: () => ROW_HEIGHT,
    overscan: 6,
  });
  const items = rows.getVirtualItems();
  const nearEnd = (items.at(-1)?.index ?? 0) > turns.length - 40;
  useEffect(() => {
    if (nearEnd) onNearEnd();
  });

  const at = turns.findIndex(({ id }) => id === selected);
  // Only a new choice scrolls; turns that arrive above it do not.
  const reveal = useEffectEvent(() => rows.scrollToIndex(at));
  const listed = at === -1 ? null : selected;
  useEffect(() => {
    if (listed !== null) reveal();
  }, [listed]);
  // Tab must find a row even when the selected one is out of view.
  const tabStop = items.some(({ index }) => index === at) ? at : items[0]?.index;

  const step = (by: number) => {
    const next = turns[Math.max(at + by, 0)];
    if (next) selectTurn(next.id);
  };
  useActions("Turns", [
    { keys: ["j"], hint: "Turn", run: () => step(1) },
    { keys: ["k"], hint: "Turn", run: () => step(-1) },
  ]);

  return (
    <section className="turn-list" aria-label="Turns">
      <div className="turn-rows" ref={scroller}>
        <div style={{ height: rows.getTotalSize() }}>
          {items.map(({ index, start, size }) => {
            const turn = turns[index];
            return (
              turn && (
                <button
                  key={turn.id}
                  type="button"
                  className="turn-row"
                  style={{ top: start, height: size }}
                  tabIndex={index === tabStop ? 0 : -1}
                  aria-current={turn.id === selected}
                  onMouseDown={(event) => event.preventDefault()}
                  onClick={() => {
                    // The keys go back to the screen, and Enter to the turn's call.
                    if (document.activeElement instanceof HTMLInputElement) document.activeElement.blur();
                    selectTurn(turn.id, { push: true });
                  }}
                >
                  <TurnRow turn={turn} sort={sort} />
                </button>
              )
            );
          })}
        </div>
      </div>
      <ImportHint />
    </section>
  );
}
