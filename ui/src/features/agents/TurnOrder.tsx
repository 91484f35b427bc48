import { ArrowDownWideNarrow, ArrowUpNarrowWide } from "lucide-react";
import type { TurnSort } from "../../bindings";
import { IconButton } from "../../components/Button";
import { Select } from "../../components/Select";
import { useActions } from "../../lib/actions/registry";
import { useParams } from "../../lib/navigation/location";
import { setOrder } from "./view";

/** Each order's name when it is descending, and when it is not. */
const ORDERS: Record<TurnSort, [string, string]> = {
  time: ["Newest", "Oldest"],
  errors: ["Most errors", "Fewest errors"],
  calls: ["Most calls", "Fewest calls"],
  tokens: ["Most tokens", "Fewest tokens"],
  agents: ["Most agents", "Fewest agents"],
  duration: ["Longest", "Shortest"],
};
const SORTS = Object.keys(ORDERS) as TurnSort[];

export function TurnOrder() {
  const { sort, descending } = useParams("agents");
  const reverse = () => setOrder({ descending: !descending });
  useActions("Sort", [
    ...SORTS.map((sort) => ({ label: `Sort by ${sort}`, run: () => setOrder({ sort, descending: true }) })),
    { label: "Reverse the order", run: reverse },
  ]);
  return (
    <div className="turn-order">
      <Select
        label="Sort the turns"
        align="end"
        value={sort}
        options={SORTS.map((value) => ({ value, label: ORDERS[value][descending ? 0 : 1] }))}
        onChange={(sort) => setOrder({ sort })}
      />
      <IconButton
        icon={descending ? ArrowDownWideNarrow : ArrowUpNarrowWide}
        label="Reverse the order"
        onClick={reverse}
      />
    </div>
  );
}
