import { ChevronDown } from "lucide-react";
import { useRef, useState } from "react";
import type { Item, ItemKind, ServerKey } from "../../../bindings";
import { Button } from "../../../components/Button";
import { Menu, MenuItem } from "../../../components/Menu";
import { useActions } from "../../../lib/actions/registry";
import { formatCount } from "../../../lib/format/quantities";
import { KINDS } from "../../../lib/workbench/kinds";
import { updateWorkbench, useWorkbench } from "../../../lib/workbench/state";
import { reveal } from "../reveal";

const KIND_IDS = Object.keys(KINDS) as ItemKind[];
const MAX_ROWS = 1000;

interface ItemListProps {
  server: ServerKey;
  items: Item[];
  current: Item | undefined;
  /** Absent on the last page. */
  onMore?: () => void;
}

export function ItemList({ server, items, current, onMore }: ItemListProps) {
  const { kind, chosen } = useWorkbench(server);
  const [filter, setFilter] = useState("");
  const field = useRef<HTMLInputElement>(null);
  const words = filter.trim().toLowerCase();
  const matching = items.filter(({ id, title }) => `${id} ${title ?? ""}`.toLowerCase().includes(words));
  const choose = (item: Item | undefined) =>
    item && updateWorkbench(server, { chosen: { ...chosen, [kind]: item.id } });
  const step = (by: number) => choose(matching[(current ? matching.indexOf(current) : -1) + by]);
  function browse(kind: ItemKind) {
    setFilter("");
    updateWorkbench(server, { kind });
  }
  useActions("Workbench", [
    { keys: ["j"], hint: "Move", run: () => step(1) },
    { keys: ["k"], hint: "Move", run: () => step(-1) },
    { keys: ["/"], hint: "Filter", run: () => field.current?.select() },
    ...KIND_IDS.map((id, at) => ({
      label: `Browse ${KINDS[id].noun}s`,
      keys: [`${at + 1}`],
      run: () => browse(id),
    })),
  ]);

  const trigger = (
    <Button variant="ghost" name="kind">
      {KINDS[kind].title}
      <span className="muted">{`${formatCount(items.length)}${onMore ? "+" : ""}`}</span>
      <ChevronDown />
    </Button>
  );
  return (
    <section className="item-list" aria-label={KINDS[kind].title}>
      <header>
        <Menu trigger={trigger}>
          {KIND_IDS.map((id) => (
            <MenuItem key={id} checked={id === kind} onSelect={() => browse(id)}>
              {KINDS[id].title}
            </MenuItem>
          ))}
        </Menu>
        <input
          ref={field}
          className="text-input"
          aria-label="Filter by name"
          placeholder="Filter"
          spellCheck={false}
          value={filter}
          onChange={(event) => setFilter(event.target.value)}
          onKeyDown={({ key, currentTarget }) => {
            if (key === "Enter") choose(matching[0]);
            if (key === "Enter" || key === "Escape") currentTarget.blur();
          }}
        />
      </header>
      <div className="pick-list">
        {matching.slice(0, MAX_ROWS).map((item, at) => (
          <button
            key={at}
            ref={item === current ? reveal : undefined}
            type="button"
            className="pick-row"
            data-tooltip={item.id}
            aria-current={item === current}
            onClick={() => choose(item)}
          >
            <code className="truncate">
              {kind === "tool" || kind === "prompt" ? item.id : (item.title ?? item.id)}
            </code>
          </button>
        ))}
        {matching.length > MAX_ROWS && <p className="pane-note">Filter to see the rest.</p>}
        {words && matching.length === 0 && <p className="pane-note">None of these has that name.</p>}
        {onMore && <Button onClick={onMore}>Load the next page</Button>}
      </div>
    </section>
  );
}
