import { useVirtualizer } from "@tanstack/react-virtual";
import { Bookmark, Braces, FileText } from "lucide-react";
import { useEffect, useRef, useState } from "react";
import { type ContentType, commands } from "../../../bindings";
import { Banner } from "../../../components/Banner";
import { Button } from "../../../components/Button";
import { Input } from "../../../components/Input";
import { PickRow } from "../../../components/PickRow";
import { Select } from "../../../components/Select";
import { useActions } from "../../../lib/actions/registry";
import { announce, announceFailure } from "../../../lib/announce";
import { confirm } from "../../../lib/confirm";
import { refreshLibrary } from "../../../lib/data/client";
import { dataOf } from "../../../lib/data/ipc";
import { countOf, formatCount } from "../../../lib/format/quantities";
import { setParams, useParam, useParams } from "../../../lib/navigation/location";
import { actOn, useItems } from "./queries";
import { isNew, queryOf, SORTS, sectionKey, selectItem, setEdit, useLibraryView } from "./view";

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
  const current = useParam("playbook", "item") === id;
  const unsaved = useLibraryView((view) => id in view.edits);
  const Icon = ICONS[kind];
  function open() {
    selectItem(id, { push: true });
    if (!isNew(id) && !current) void actOn(id, "use");
  }
  return (
    <PickRow className="item-row" current={current} reveals={false} style={{ top }} onClick={open}>
      <Icon role="img" aria-label={kind} />
      <span className="item-label truncate">{label}</span>
      <span className="muted">{unsaved && "Unsaved"}</span>
      <span className="item-detail muted truncate">{detail}</span>
    </PickRow>
  );
}

async function emptyTrash(expected: number) {
  const title = `Delete ${countOf(expected, "item")} for good?`;
  if (
    !(await confirm({
      title,
      body: "That is all of the trash, whatever a search shows of it.",
      action: "Delete",
    }))
  )
    return;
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
  const params = useParams("playbook");
  const scroller = useRef<HTMLDivElement>(null);
  const search = useRef<HTMLInputElement>(null);
  const [page, setPage] = useState(0);
  const query = queryOf(params, view.text, Math.max(0, page - 1) * PAGE, 3 * PAGE);
  const { data, error } = useItems(query);
  const { items = [], total = 0, offset = 0 } = data ?? {};
  const rows = useVirtualizer({
    count: total,
    getScrollElement: () => scroller.current,
    estimateSize: () => ROW_HEIGHT,
    overscan: 5,
    onChange: ({ range }) => setPage(Math.floor((range?.startIndex ?? 0) / PAGE)),
  });
  const isTrash = params.state === "trashed";
  const listing = JSON.stringify([sectionKey(params), view.text, params.order]);
  useEffect(() => {
    if (listing) scroller.current?.scrollTo(0, 0);
  }, [listing]);

  const ownOrder = view.text.trim() ? "Best match" : params.savedFilter && "The filter’s order";
  const orders = [
    ...(ownOrder ? [{ value: null, label: ownOrder }] : []),
    ...SORTS.map(([value, label]) => ({ value, label })),
  ];

  function step(by: number) {
    const at = items.findIndex(({ id }) => id === params.item);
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
        <Input
          ref={search}
          aria-label="Search the library"
          placeholder="Search"
          value={view.text}
          onChange={(text) => useLibraryView.setState({ text })}
        />
        <Select
          variant="ghost"
          label="Order"
          align="end"
          value={query.sort_by}
          options={orders}
          onChange={(order) => setParams("playbook", { order })}
        />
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
        {data && total === 0 && (view.text.trim() || !Object.keys(view.edits).some(isNew)) && (
          <p className="pane-note">{view.text.trim() ? "Nothing here matches." : "Nothing here."}</p>
        )}
      </div>
      <footer>
        <span className="muted truncate">
          {!data
            ? ""
            : isTrash && total < trashed
              ? `${formatCount(total)} of ${countOf(trashed, "item")}`
              : countOf(total, "item")}
        </span>
        {isTrash && trashed > 0 && <Button onClick={() => emptyTrash(trashed)}>Empty the trash…</Button>}
      </footer>
    </section>
  );
}
