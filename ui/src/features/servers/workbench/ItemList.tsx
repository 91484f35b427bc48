import { useRef } from "react";
import type { Item, ItemKind, ServerKey } from "../../../bindings";
import { Button } from "../../../components/Button";
import { Input } from "../../../components/Input";
import { PickRow } from "../../../components/PickRow";
import { Select } from "../../../components/Select";
import { useActions } from "../../../lib/actions/registry";
import { useDraft } from "../../../lib/drafts";
import { formatCount } from "../../../lib/format/quantities";
import { KINDS } from "../../../lib/workbench/kinds";
import { browse, idOf } from "../../../lib/workbench/state";

const KIND_IDS = Object.keys(KINDS) as ItemKind[];
const MAX_ROWS = 1000;

interface ItemListProps {
  server: ServerKey;
  kind: ItemKind;
  items: Item[];
  current: Item | undefined;
  /** Absent on the last page. */
  onMore?: () => void;
}

export function ItemList({ server, kind, items, current, onMore }: ItemListProps) {
  const [filter, setFilter] = useDraft(`filter ${idOf(server)} ${kind}`, "");
  const field = useRef<HTMLInputElement>(null);
  const words = filter.trim().toLowerCase();
  const matching = items.filter(({ id, title }) => `${id} ${title ?? ""}`.toLowerCase().includes(words));
  const choose = (item: Item | undefined, push = true) => item && browse(server, kind, item.id, { push });
  const tabStop = current && matching.includes(current) ? current : matching[0];
  const step = (by: number) => choose(matching[(current ? matching.indexOf(current) : -1) + by], false);
  const showList = (kind: ItemKind) => browse(server, kind, undefined, { push: true });
  useActions("Workbench", [
    { keys: ["j"], hint: "Move", run: () => step(1) },
    { keys: ["k"], hint: "Move", run: () => step(-1) },
    { keys: ["/"], hint: "Filter", run: () => field.current?.select() },
    ...KIND_IDS.map((id, at) => ({
      label: `Browse ${KINDS[id].noun}s`,
      keys: [`${at + 1}`],
      run: () => showList(id),
    })),
  ]);

  const count = `${formatCount(items.length)}${onMore ? "+" : ""}`;
  const kinds = KIND_IDS.map((value) => ({
    value,
    label: (
      <>
        {KINDS[value].title} {value === kind && <span className="muted">{count}</span>}
      </>
    ),
  }));
  return (
    <section className="item-list" aria-label={KINDS[kind].title}>
      <header>
        <Select
          variant="ghost"
          name="kind"
          label="What to browse"
          value={kind}
          options={kinds}
          onChange={showList}
        />
        <Input
          ref={field}
          aria-label="Filter by name"
          placeholder="Filter"
          value={filter}
          onChange={setFilter}
          onKeyDown={({ key, currentTarget }) => {
            if (key !== "Enter") return;
            choose(matching[0]);
            currentTarget.blur();
          }}
        />
      </header>
      <div className="pick-list">
        {matching.slice(0, MAX_ROWS).map((item, at) => (
          <PickRow
            key={at}
            current={item === current}
            tabIndex={item === tabStop ? 0 : -1}
            data-tooltip={item.id}
            onClick={() => choose(item)}
          >
            <code className="truncate">
              {kind === "tool" || kind === "prompt" ? item.id : (item.title ?? item.id)}
            </code>
          </PickRow>
        ))}
        {matching.length > MAX_ROWS && <p className="pane-note">Filter to see the rest.</p>}
        {words && matching.length === 0 && <p className="pane-note">None of these has that name.</p>}
        {onMore && <Button onClick={onMore}>Load the next page</Button>}
      </div>
    </section>
  );
}
