import { useVirtualizer } from "@tanstack/react-virtual";
import { ArrowDownUp, Bookmark, Braces, FileText } from "lucide-react";
import { useEffect, useRef, useState } from "react";
import { type ContentType, commands } from "../../../bindings";
import { Banner } from "../../../components/Banner";
import { IconButton } from "../../../components/Button";
import { Confirming } from "../../../components/Confirming";
import { Menu, MenuItem } from "../../../components/Menu";
import { useActions } from "../../../lib/actions/registry";
import { announce, announceFailure } from "../../../lib/announce";
import { refreshLibrary } from "../../../lib/data/client";
import { dataOf } from "../../../lib/data/ipc";
import { countOf, formatCount } from "../../../lib/format/quantities";
import { LineInput } from "./LineInput";
import { actOn, useItems } from "./queries";
import { isNew, queryOf, SORTS, selectItem, setEdit, useLibraryView } from "./view";

const ICONS = { note: FileText, bookmark: Bookmark, prompt: Braces };
const ROW_HEIGHT = 48;
/** Three pages are read at a time, with the rows in view in the middle one. */
const PAGE = 50;

interface RowProps {
  id: string;
  kind: ContentType;
  label: string;
  detail: string;
  top?: number;
}

function Row({ id, kind, label, detail, top }: RowProps) {
  const current = useLibraryView((view) => view.selected === id);
  const unsaved = useLibraryView((view) => id in view.edits);
  const Icon = ICONS[kind];
  function open() {
    selectItem(id);
    if (!isNew(id) && !current) void actOn(id, "use");
  }
  return (
    <button type="button" className="pick-row item-row" aria-current={current} style={{ top }} onClick={open}>
      <Icon aria-label={kind} />
      <span className="item-label truncate">{label}</span>
      <span className="muted">{unsaved && "Unsaved"}</span>
      <span className="item-detail muted truncate">{detail}</span>
    </button>
  );
}

function emptyTrash(expected: number) {
  dataOf(commands.emptyTrash(expected))
    .then((ids) => {
      selectItem(null);
      for (const id of ids) setEdit(id, null);
      announce(`Deleted ${countOf(ids.length, "item")} for good`);
    })
    .catch(announceFailure("empty the trash"))
    .finally(refreshLibrary);
}

/** `trashed` counts the whole trash, whatever a search shows of it. */
export function ItemList({ trashed }: { trashed: number }) {
  const view = useLibraryView();
  const scroller = useRef<HTMLDivElement>(null);
  const search = useRef<HTMLInputElement>(null);
  const [page, setPage] = useState(0);
  const query = queryOf(view, Math.max(0, page - 1) * PAGE, 3 * PAGE);
  const { data, error } = useItems(query);
  const { items = [], total = 0, offset = 0 } = data ?? {};
  const rows = useVirtualizer({
    count: total,
    getScrollElement: () => scroller.current,
    estimateSize: () => ROW_HEIGHT,
    overscan: 5,
    onChange: ({ range }) => setPage(Math.floor((range?.startIndex ?? 0) / PAGE)),
  });
  const isTrash = view.section.state === "trashed";
  const listing = JSON.stringify([view.section, view.text, view.sort]);
  useEffect(() => {
    if (listing) scroller.current?.scrollTo(0, 0);
  }, [listing]);

  function step(by: number) {
    const at = items.findIndex(({ id }) => id === view.selected);
    const next = at < 0 ? Math.max(0, (rows.range?.startIndex ?? 0) - offset) : at + by;
    const item = items[next];
    if (!item) return;
    selectItem(item.id);
    rows.scrollToIndex(offset + next);
  }
  useActions("Items", [
    { keys: ["j", "down"], hint: "Move", run: () => step(1) },
    { keys: ["k", "up"], hint: "Move", run: () => step(-1) },
    { label: "Search the library", keys: ["/"], hint: "Search", run: () => search.current?.select() },
  ]);

  return (
    <section className="library-items" aria-label="Items">
      <header>
        <LineInput
          ref={search}
          aria-label="Search the library"
          placeholder="Search"
          value={view.text}
          onChange={(text) => useLibraryView.setState({ text })}
        />
        <Menu trigger={<IconButton icon={ArrowDownUp} label="Order" />} align="end">
          {(view.text.trim() || view.section.filter) && (
            <MenuItem checked={view.sort === null} onSelect={() => useLibraryView.setState({ sort: null })}>
              {view.text.trim() ? "Best match" : "The filter's order"}
            </MenuItem>
          )}
          {SORTS.map(([sort, label]) => (
            <MenuItem
              key={sort}
              checked={sort === query.sort_by}
              onSelect={() => useLibraryView.setState({ sort })}
            >
              {label}
            </MenuItem>
          ))}
        </Menu>
      </header>
      {error && <Banner tone="error">{error.message}</Banner>}
      {Object.entries(view.edits).map(
        ([key, { kind, draft }]) =>
          isNew(key) && (
            <Row
              key={key}
              id={key}
              kind={kind}
              label={draft.title || draft.name || draft.url || `New ${kind}`}
              detail={draft.content.slice(0, 200)}
            />
          ),
      )}
      <div ref={scroller} className="item-rows">
        <div style={{ height: rows.getTotalSize() }}>
          {rows.getVirtualItems().map(({ index, start }) => {
            const item = items[index - offset];
            if (!item) return null;
            const detail = [
              item.tags.map((tag) => `#${tag}`).join(" "),
              item.description || item.url || item.preview,
            ];
            return (
              <Row
                key={item.id}
                id={item.id}
                kind={item.type}
                label={item.label}
                detail={detail.filter(Boolean).join(" · ")}
                top={start}
              />
            );
          })}
        </div>
        {data && total === 0 && (
          <p className="pane-note">{view.text.trim() ? "Nothing here matches." : "Nothing here."}</p>
        )}
      </div>
      <footer>
        <span className="muted truncate">
          {isTrash && total < trashed
            ? `${formatCount(total)} of ${countOf(trashed, "item")}`
            : countOf(total, "item")}
        </span>
        {isTrash && trashed > 0 && (
          <Confirming
            key={trashed}
            label="Empty the trash"
            question={`Delete ${countOf(trashed, "item")} for good?`}
            run={() => emptyTrash(trashed)}
          />
        )}
      </footer>
    </section>
  );
}
