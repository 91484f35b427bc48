import { create } from "zustand";
import type { ContentType, ItemQuery, LibraryItem, SortBy, UnsavedEdit } from "../../../bindings";
import { type NavigateOptions, paramsOf, setParams } from "../../../lib/navigation/location";
import type { ParamsOf } from "../../../lib/navigation/screens";

/** A row of the sidebar. */
export type Section = Pick<ParamsOf<"playbook">, "state" | "kind" | "tag" | "savedFilter">;

/** What the location does not hold. */
interface LibraryView {
  text: string;
  /** Typing that is not saved yet. It outlives the selection, the screen and the app. */
  edits: Record<string, UnsavedEdit>;
  /** By id, the key that an item had while it was new, so that its editor stays through the first save. */
  firstKeys: Record<string, string>;
}

export const ALL: Section = { state: "active", kind: null, tag: null, savedFilter: null };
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

export const useLibraryView = create<LibraryView>(() => ({ text: "", edits: {}, firstKeys: {} }));

export const NEW_FILTER = "new";
export const isNew = (key: string) => key.startsWith("new:");
export const sectionKey = ({ state, kind, tag, savedFilter }: Section) =>
  JSON.stringify([state, kind, tag, savedFilter]);

export const showSection = (section: Section) =>
  setParams("playbook", { ...section, filterForm: null }, { push: true });
export const selectItem = (item: string | null, options?: NavigateOptions) =>
  setParams("playbook", { item, filterForm: null }, options);
export const showFilterForm = (filterForm: string | null) =>
  setParams("playbook", { filterForm }, { push: true });

export function setEdit(key: string, edit: UnsavedEdit | null) {
  useLibraryView.setState(({ edits: { [key]: _before, ...others }, edits }) => ({
    edits: edit ? { ...edits, [key]: edit } : others,
  }));
}

let started = 0;

export function startItem(kind: ContentType) {
  const section = paramsOf("playbook");
  const tags = section.tag ? [section.tag] : [];
  const draft = { name: "", url: "", title: "", description: "", content: "", tags, arguments: [] };
  const key = `new:${Date.now()}-${++started}`;
  setEdit(key, { kind, base: null, draft });
  if (section.state !== "active" || (section.kind ?? kind) !== kind) showSection(ALL);
  selectItem(key, { push: true });
}

export function editOf(item: LibraryItem): UnsavedEdit {
  const { id, updated_at, name, url, title, description, content, tags } = item;
  const draft = { name, url, title, description, content, tags, arguments: item.arguments };
  return { kind: item.type, base: { id, updated_at }, draft };
}

export function queryOf(
  section: ParamsOf<"playbook">,
  text: string,
  offset: number,
  limit: number,
): ItemQuery {
  return {
    types: section.kind ? [section.kind] : [],
    state: section.state,
    text,
    tags: section.tag ? [section.tag] : [],
    tag_match: "all",
    filter_id: section.savedFilter,
    // A search ranks by match, and a filter has an order of its own.
    sort_by: section.order ?? (text.trim() || section.savedFilter ? null : "updated_at"),
    sort_order: null,
    offset,
    limit,
  };
}
