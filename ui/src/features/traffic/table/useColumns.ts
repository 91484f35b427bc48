import { useMemo, useState } from "react";
import type { Call } from "../../../bindings";
import { useLayout } from "../../../lib/layout";
import { isRecord } from "../../../lib/params";
import { useOrder } from "../view";
import {
  COLUMN_IDS,
  type ColumnId,
  fitColumns,
  NARROWEST,
  type Needs,
  type Widths,
  widenedFor,
} from "./columns";

function readWidths(raw: unknown): Widths {
  const saved = isRecord(raw) ? raw : {};
  const isWidth = (width: unknown) => typeof width === "number" && width >= NARROWEST && width < 10_000;
  return Object.fromEntries(COLUMN_IDS.filter((id) => isWidth(saved[id])).map((id) => [id, saved[id]]));
}

const readHidden = (raw: unknown) =>
  COLUMN_IDS.filter((id) => id !== "tool" && Array.isArray(raw) && raw.includes(id));

export type Columns = ReturnType<typeof useColumns>;

/** The columns for `calls`, which are rows of `listing`. Within one listing names only ever widen their column. */
export function useColumns(room: number, calls: Call[], listing: string | undefined) {
  const [chosen, setChosen] = useLayout("traffic.columns", readWidths);
  const [hidden, setHidden] = useLayout("traffic.hiddenColumns", readHidden);
  const [resized, setResized] = useState<ColumnId | null>(null);
  const [seen, setSeen] = useState<{ listing?: string; needed: Needs }>({ needed: {} });
  const needed = useMemo(
    () => widenedFor(calls, seen.listing === listing ? seen.needed : {}),
    [calls, listing, seen],
  );
  if (needed !== seen.needed) setSeen({ listing, needed });

  const { sort } = useOrder();
  const widths = useMemo(
    () => fitColumns(room, { needed, chosen, hidden, kept: resized ? [sort, resized] : [sort] }),
    [room, needed, chosen, hidden, sort, resized],
  );
  return {
    widths,
    hidden,
    /** Without a width, the column fits its names again. It stays in view until `release`. */
    resize(id: ColumnId, width?: number) {
      setResized(id);
      setChosen({ ...chosen, [id]: width && Math.round(Math.max(NARROWEST, Math.min(width, room / 2))) });
    },
    release: () => setResized(null),
    toggle: (id: ColumnId) =>
      setHidden(hidden.includes(id) ? hidden.filter((it) => it !== id) : [...hidden, id]),
    reset() {
      setChosen(undefined);
      setHidden(undefined);
    },
  };
}
