import { create } from "zustand";
import type { ContentType, ItemQuery, ItemState, LibraryItem, SortBy, UnsavedEdit } from "../../../bindings";

/** A row of the sidebar. */
export interface Section {
  state: ItemState;
  kind?: ContentType;
  tag?: string;
  filter?: string;
}

interface LibraryView {
  section: Section;
  text: string;
  sort: SortBy | null;
  /** An item's id, or the key of a new one. */
  selected: string | null;
  /** The selection as it was made. Saving a new item changes `selected` but not this, so its editor stays. */
  editor: string | null;
  /** Typing that is not saved yet. It outlives the selection, the screen and the app. */
  edits: Record<string, UnsavedEdit>;
  /** The filter whose form is open: its id, or null for a new one. */
  filterForm?: string | null;
}

export const ALL: Section = { state: "active" };
export const KINDS: ContentType[] = ["note", "bookmark", "prompt"];
export const KIND_NAMES: Record<ContentType, string> = {
  note: "Notes",
  bookmark: "Bookmarks",
  prompt: "Prompts",
};
export const SORTS: [SortBy, string][] = [
  ["updated_at", "Last edited"],
  ["last_used_at", "Last used"],
  ["created_at", "Newest"],
  ["title", "Title"],
];

export const useLibraryView = create<LibraryView>(() => ({
  section: ALL,
  text: "",
  sort: null,
  selected: null,
  editor: null,
  edits: {},
}));

export const isNew = (key: string) => key.startsWith("new:");
export const showSection = (section: Section) => useLibraryView.setState({ section, filterForm: undefined });
export const selectItem = (selected: string | null) =>
  useLibraryView.setState((view) => ({
    selected,
    editor: selected === view.selected ? view.editor : selected,
    filterForm: undefined,
  }));
export const showFilterForm = (filterForm?: string | null) => useLibraryView.setState({ filterForm });

export function setEdit(key: string, edit: UnsavedEdit | null) {
  useLibraryView.setState(({ edits: { [key]: _before, ...others }, edits }) => ({
    edits: edit ? { ...edits, [key]: edit } : others,
  }));
}

let started = 0;

export function startItem(kind: ContentType) {
  const { section } = useLibraryView.getState();
  const tags = section.tag ? [section.tag] : [];
  const draft = { name: "", url: "", title: "", description: "", content: "", tags, arguments: [] };
  const key = `new:${Date.now()}-${++started}`;
  setEdit(key, { kind, base: null, draft });
  if (section.state !== "active" || (section.kind ?? kind) !== kind) showSection(ALL);
  selectItem(key);
}

export function editOf(item: LibraryItem): UnsavedEdit {
  const { id, updated_at, name, url, title, description, content, tags } = item;
  const draft = { name, url, title, description, content, tags, arguments: item.arguments };
  return { kind: item.type, base: { id, updated_at }, draft };
}

export function queryOf({ section, text, sort }: LibraryView, offset: number, limit: number): ItemQuery {
  return {
    types: section.kind ? [section.kind] : [],
    state: section.state,
    text,
    tags: section.tag ? [section.tag] : [],
    tag_match: "all",
    filter_id: section.filter ?? null,
    // A search ranks by match, and a filter has an order of its own.
    sort_by: sort ?? (text.trim() || section.filter ? null : "updated_at"),
    sort_order: null,
    offset,
    limit,
  };
}
