import { useVirtualizer } from "@tanstack/react-virtual";
import { CircleX, Search } from "lucide-react";
import { type KeyboardEvent, useEffect, useEffectEvent, useReducer, useRef } from "react";
import type { TurnSummary } from "../../bindings";
import { ImportHint } from "../../components/imports/ImportOffer";
import { KeyCap } from "../../components/KeyCap";
import { SectionHead } from "../../components/SectionHead";
import { useActions } from "../../lib/actions/registry";
import { countOf, formatCount } from "../../lib/format/quantities";
import { formatMoment } from "../../lib/format/times";
import { setParams, useParam } from "../../lib/navigation/location";
import { turnTag, turnTitle } from "../../lib/turns";
import { selectTurn } from "./view";
import "./TurnList.css";

const ROW_HEIGHT = 59;
/** A transcript does not say that a turn is over, so one counts as live while it keeps growing. */
const LIVE_MS = 30_000;

function Live({ endedAt }: { endedAt: string }) {
  const [, expire] = useReducer((count) => count + 1, 0);
  const left = Date.parse(endedAt) + LIVE_MS - Date.now();
  const live = left > 0 && left <= 2 * LIVE_MS;
  useEffect(() => {
    const timer = live ? setTimeout(expire, left) : undefined;
    return () => clearTimeout(timer);
  }, [live, left]);
  if (!live) return null;
  return (
    <span className="turn-live tone-ok" data-tooltip="Active in the last 30 seconds">
      live
    </span>
  );
}

function TurnRow({ turn }: { turn: TurnSummary }) {
  const tag = turnTag(turn);
  return (
    <>
      <span className="turn-row-line">
        <strong className="truncate" data-typed={!tag}>
          {turnTitle(turn)}
        </strong>
        {tag && (
          <span className="turn-tag" data-tooltip={tag.meaning}>
            {tag.word}
          </span>
        )}
      </span>
      <span className="turn-row-line small muted">
        <span className="truncate">
          {formatMoment(turn.startedAt, "minutes")} · {countOf(turn.agentCount, "agent")} ·{" "}
          {countOf(turn.mcpCalls, "call")}
        </span>
        <Live endedAt={turn.endedAt} />
        {turn.mcpErrors > 0 && (
          <span className="turn-errors tone-error" data-tooltip={countOf(turn.mcpErrors, "failed MCP call")}>
            <CircleX />
            {formatCount(turn.mcpErrors)}
          </span>
        )}
      </span>
    </>
  );
}

interface TurnListProps {
  turns: TurnSummary[];
  selected: number | null;
  hasMore: boolean;
  onNearEnd: () => void;
}

export function TurnList({ turns, selected, hasMore, onNearEnd }: TurnListProps) {
  const search = useParam("agents", "search");
  const scroller = useRef<HTMLDivElement>(null);
  const field = useRef<HTMLInputElement>(null);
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
  const reveal = useEffectEvent(() => at !== -1 && rows.scrollToIndex(at));
  useEffect(() => {
    if (selected !== null) reveal();
  }, [selected]);

  const step = (by: number) => {
    const next = turns[Math.max(at + by, 0)];
    if (next) selectTurn(next.id);
  };
  useActions("Turns", [
    { keys: ["j"], hint: "Turn", run: () => step(1) },
    { keys: ["k"], hint: "Turn", run: () => step(-1) },
    { label: "Search the turns", keys: ["/"], run: () => field.current?.select() },
  ]);
  function onSearchKey({ key, currentTarget }: KeyboardEvent<HTMLInputElement>) {
    if (key === "ArrowDown" || key === "ArrowUp") step(key === "ArrowDown" ? 1 : -1);
    if (key === "Escape") setParams("agents", { search: "" });
    if (key === "Escape" || key === "Enter") currentTarget.blur();
  }

  return (
    <section className="turn-list" aria-label="Turns">
      <SectionHead title="Turns" note={`${formatCount(turns.length)}${hasMore ? "+" : ""}`}>
        <label className="turn-search">
          <Search />
          <input
            ref={field}
            aria-label="Search the turns"
            placeholder="Search"
            spellCheck={false}
            value={search}
            onChange={(event) => setParams("agents", { search: event.target.value })}
            onKeyDown={onSearchKey}
          />
          {!search && <KeyCap chord="/" />}
        </label>
      </SectionHead>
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
                  tabIndex={turn.id === selected ? 0 : -1}
                  aria-current={turn.id === selected}
                  onMouseDown={(event) => event.preventDefault()}
                  onClick={() => {
                    field.current?.blur();
                    selectTurn(turn.id);
                  }}
                >
                  <TurnRow turn={turn} />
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
