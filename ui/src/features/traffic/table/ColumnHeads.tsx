import { ArrowDown, ArrowUp, CircleDot, RotateCcw } from "lucide-react";
import { type KeyboardEvent, type PointerEvent, type ReactNode, useRef, useState } from "react";
import type { Sort } from "../../../bindings";
import { MenuItem, MenuSeparator } from "../../../components/Menu";
import { useActions } from "../../../lib/actions/registry";
import { sortBy, useOrder } from "../view";
import { COLUMN_IDS, COLUMNS, type ColumnId, NARROWEST } from "./columns";
import type { Columns } from "./useColumns";

const STEP = 10;
const SORTS = COLUMN_IDS.filter((id) => id !== "arguments");

/** The arguments take what the others leave, so each of those is resized at the edge that faces them. */
const edgeOf = (id: ColumnId) => (COLUMN_IDS.indexOf(id) < COLUMN_IDS.indexOf("arguments") ? 1 : -1);

function SortingHead({
  id,
  width,
  columns,
  children,
}: {
  id: Sort;
  width: number;
  columns: Columns;
  children: ReactNode;
}) {
  const order = useOrder();
  const drag = useRef<{ x: number; width: number } | null>(null);
  const { title } = COLUMNS[id];
  const edge = edgeOf(id);
  const Arrow = order.descending ? ArrowDown : ArrowUp;
  const isSorted = id === order.sort;
  const isIconOnly = id === "status" && width < 50;

  function onKeyDown(event: KeyboardEvent) {
    const way = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
    if (event.altKey || event.ctrlKey || event.metaKey || (!way && event.key !== "Backspace")) return;
    event.preventDefault();
    columns.resize(id, way && width + way * edge * STEP * (event.shiftKey ? 5 : 1));
  }
  function startDrag(event: PointerEvent) {
    if (event.button !== 0) return;
    event.currentTarget.setPointerCapture(event.pointerId);
    drag.current = { x: event.clientX, width };
  }
  function endDrag() {
    drag.current = null;
    columns.release();
  }
  return (
    <th
      className={`cell-${id}`}
      aria-sort={isSorted ? (order.descending ? "descending" : "ascending") : undefined}
      onKeyDown={onKeyDown}
      onBlur={columns.release}
    >
      <button
        type="button"
        aria-label={title}
        data-tooltip={id === "tokens" ? "The result’s tokens, estimated" : title}
        onClick={({ currentTarget, detail }) => {
          sortBy(id);
          // After a click with the mouse, the arrows and Enter are the rows' again.
          if (detail > 0) currentTarget.closest("table")?.focus();
        }}
      >
        {isIconOnly ? !isSorted && <CircleDot /> : <span className="truncate">{title}</span>}
        {isSorted && <Arrow />}
      </button>
      {children}
      <hr
        className="column-edge"
        data-side={edge === 1 ? "right" : "left"}
        tabIndex={-1}
        aria-label={`Resize ${title}`}
        aria-orientation="vertical"
        aria-valuenow={width}
        aria-valuemin={NARROWEST}
        aria-valuemax={Math.max(width, window.innerWidth / 2)}
        onPointerDown={startDrag}
        onPointerMove={({ clientX }) =>
          drag.current &&
          columns.resize(id, Math.max(1, drag.current.width + edge * (clientX - drag.current.x)))
        }
        onLostPointerCapture={endDrag}
        onDoubleClick={() => columns.resize(id)}
      />
    </th>
  );
}

/** `children` go in the free space after the Tool head, where they cover no row. */
export function ColumnHeads({ columns, children }: { columns: Columns; children: ReactNode }) {
  const [hasFocus, setHasFocus] = useState(false);
  useActions("Columns", [
    ...SORTS.map((sort) => ({ label: `Sort by ${sort}`, run: () => sortBy(sort) })),
    { label: "Reset the columns", run: columns.reset },
    { keys: ["left"], hint: "Resize", disabled: !hasFocus },
    { keys: ["right"], hint: "Resize", disabled: !hasFocus },
  ]);
  return (
    <thead onFocus={() => setHasFocus(true)} onBlur={() => setHasFocus(false)}>
      <tr aria-rowindex={1}>
        {COLUMN_IDS.map((id) => {
          const width = columns.widths[id];
          if (width === undefined) return null;
          return id === "arguments" ? (
            <th key={id} className="cell-arguments">
              <span className="truncate">{COLUMNS[id].title}</span>
            </th>
          ) : (
            <SortingHead key={id} id={id} width={width} columns={columns}>
              {id === "tool" && children}
            </SortingHead>
          );
        })}
      </tr>
    </thead>
  );
}

export function ColumnMenuItems({ columns }: { columns: Columns }) {
  return (
    <>
      {COLUMN_IDS.map((id) => {
        const isWanted = !columns.hidden.includes(id);
        return (
          <MenuItem key={id} checked={isWanted} disabled={id === "tool"} onSelect={() => columns.toggle(id)}>
            {COLUMNS[id].title}
            {isWanted && !columns.widths[id] && <span className="muted small push-right">no room</span>}
          </MenuItem>
        );
      })}
      <MenuSeparator />
      <MenuItem icon={RotateCcw} onSelect={columns.reset}>
        Reset the columns
      </MenuItem>
    </>
  );
}
