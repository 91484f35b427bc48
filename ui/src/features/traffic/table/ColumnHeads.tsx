import { ArrowDown, ArrowUp } from "lucide-react";
import type { ReactNode } from "react";
import type { Sort } from "../../../bindings";
import { useActions } from "../../../lib/actions/registry";
import { sortBy, useOrder } from "../view";

const COLUMNS: { title: string; sort?: Sort }[] = [
  { title: "Time", sort: "time" },
  { title: "Agent", sort: "agent" },
  { title: "Server", sort: "server" },
  { title: "Tool", sort: "tool" },
  { title: "Arguments" },
  { title: "Status", sort: "status" },
  { title: "Duration", sort: "duration" },
  { title: "Size", sort: "size" },
];

/** `children` go in the free space after the Tool head, where they cover no row. */
export function ColumnHeads({ children }: { children: ReactNode }) {
  const order = useOrder();
  useActions(
    "Sort",
    COLUMNS.flatMap(({ sort }) => (sort ? { label: `Sort by ${sort}`, run: () => sortBy(sort) } : [])),
  );
  const direction = order.descending ? "descending" : "ascending";

  return (
    <thead>
      <tr>
        {COLUMNS.map(({ title, sort }) => (
          <th
            key={title}
            className={`cell-${title.toLowerCase()}`}
            aria-sort={sort === order.sort ? direction : undefined}
          >
            {sort ? (
              <button type="button" onClick={() => sortBy(sort)}>
                {title}
                {sort === order.sort && (order.descending ? <ArrowDown /> : <ArrowUp />)}
              </button>
            ) : (
              title
            )}
            {sort === "tool" && children}
          </th>
        ))}
      </tr>
    </thead>
  );
}
