import { ChevronDown, NotebookText, Plus } from "lucide-react";
import { useEffect } from "react";
import { Banner } from "../../../components/Banner";
import { Button } from "../../../components/Button";
import { EmptyState } from "../../../components/EmptyState";
import { NotLoaded } from "../../../components/Loaded";
import { Menu, MenuItem } from "../../../components/Menu";
import { SplitPane } from "../../../components/SplitPane";
import { useActions } from "../../../lib/actions/registry";
import { setParams, useParams } from "../../../lib/navigation/location";
import { FilterForm } from "./FilterForm";
import { ItemEditor } from "./ItemEditor";
import { ItemList } from "./ItemList";
import { useOutline } from "./queries";
import { Sidebar } from "./Sidebar";
import { useTransfer } from "./Transfer";
import { useUnsavedEdits } from "./unsaved";
import { isNew, KINDS, startItem, useLibraryView } from "./view";
import "./LibraryTab.css";

const NEW_KEYS = { note: "n", bookmark: "b", prompt: "p" };

export function LibraryTab() {
  const { item, filterForm, savedFilter } = useParams("playbook");
  // Back may lead to a new item that has since been saved or discarded.
  const selected = useLibraryView(({ edits }) => (item && isNew(item) && !(item in edits) ? null : item));
  const editor = useLibraryView(({ firstKeys }) => selected && (firstKeys[selected] ?? selected));
  const { data: outline, error, refetch, isFetching } = useOutline();
  // Back, or a restart, may lead to a filter that has since been deleted.
  const isGone =
    savedFilter !== null && !isFetching && outline?.filters.every(({ id }) => id !== savedFilter);
  useEffect(() => {
    if (isGone) setParams("playbook", { savedFilter: null });
  }, [isGone]);
  const unsaved = useUnsavedEdits();
  const transfer = useTransfer();
  useActions(
    "Library",
    KINDS.map((kind) => ({
      label: `New ${kind}`,
      keys: [NEW_KEYS[kind]],
      hint: "New",
      run: () => startItem(kind),
    })),
  );
  // Once it is open, a failed read must not take the editor away from under the keys.
  if (!outline || !unsaved.data)
    return <NotLoaded query={error ? { error, refetch } : unsaved} what="the library" />;

  function detail(filters: NonNullable<typeof outline>["filters"], tags: string[]) {
    if (filterForm !== null) {
      return (
        <FilterForm key={filterForm} filter={filters.find(({ id }) => id === filterForm)} known={tags} />
      );
    }
    if (selected) return <ItemEditor key={editor} id={selected} known={tags} />;
    const start = (
      <Button icon={Plus} chord="n" onClick={() => startItem("note")}>
        New note
      </Button>
    );
    return (
      <EmptyState icon={NotebookText} title="Notes, bookmarks and prompts" actions={start}>
        Agents find them through Scry’s content and prompts servers.
      </EmptyState>
    );
  }
  const trigger = (
    <Button icon={Plus}>
      New
      <ChevronDown />
    </Button>
  );
  return (
    <>
      <div className="playbook-actions">
        {transfer.buttons}
        <Menu trigger={trigger} align="end">
          {KINDS.map((kind) => (
            <MenuItem key={kind} icon={Plus} onSelect={() => startItem(kind)}>
              New {kind}
            </MenuItem>
          ))}
        </Menu>
      </div>
      <div className="library">
        {transfer.report}
        {error && <Banner tone="error">{error.message}</Banner>}
        <SplitPane
          id="library.sidebar"
          label="Resize the sections"
          side={<Sidebar outline={outline} />}
          sideAt="left"
          size="16%"
          min={150}
          minMain={560}
        >
          <SplitPane
            id="library.items"
            label="Resize the items"
            side={<ItemList trashed={outline.counts.reduce((sum, count) => sum + count.trashed, 0)} />}
            sideAt="left"
            size="33%"
            min={220}
            minMain={330}
          >
            {detail(
              outline.filters,
              outline.tags.map((tag) => tag.name),
            )}
          </SplitPane>
        </SplitPane>
      </div>
    </>
  );
}
