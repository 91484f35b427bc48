import { act, screen, waitFor, within } from "@testing-library/react";
import { afterEach, expect, test, vi } from "vitest";
import type { ItemList, LibraryImport, LibraryItem, LibraryOutline } from "../../../bindings";
import { refreshLibrary } from "../../../lib/data/client";
import { history, openScreen, paramsOf } from "../../../lib/navigation/location";
import type { ParamsOf } from "../../../lib/navigation/screens";
import { type Mocks, mockCommands, never, problem } from "../../../testing/ipc";
import { renderWith } from "../../../testing/render";
import { LibraryTab } from "./LibraryTab";
import { useLibraryView } from "./view";

const TIME = "2026-01-01T10:00:00Z";
const PLAN: LibraryItem = {
  id: "n1",
  type: "note",
  state: "active",
  created_at: TIME,
  updated_at: TIME,
  last_used_at: TIME,
  archived_at: null,
  trashed_at: null,
  name: "",
  url: "",
  title: "Plan",
  description: "",
  content: "first",
  tags: [],
  arguments: [],
};
const OUTLINE: LibraryOutline = {
  counts: [{ type: "note", active: 1, archived: 0, trashed: 3 }],
  filters: [],
  tags: [],
};
const SAVE = "{Control>}s{/Control}";

function open(params: Partial<ParamsOf<"playbook">>, commands: Mocks = {}) {
  openScreen("playbook", { tab: "library", ...params }, { project: "/shop" });
  return renderWith(<LibraryTab />, {
    libraryOutline: () => OUTLINE,
    searchLibrary: (): ItemList => ({ items: [], total: 1 }),
    getItem: () => PLAN,
    unsavedEdits: () => [],
    setUnsavedEdits: () => null,
    ...commands,
  });
}

// Dropping a draft is stored too, which must happen while that command is mocked.
afterEach(() => act(async () => useLibraryView.setState({ edits: {} })));

const button = (name: string | RegExp) => screen.findByRole("button", { name });

test("a list with an unsaved note is not called empty", async () => {
  const { user } = open({}, { searchLibrary: () => ({ items: [], total: 0 }) });
  await screen.findByText("Nothing here.");
  await user.keyboard("n");
  await screen.findByText("Unsaved");
  expect(screen.queryByText("Nothing here.")).toBeNull();
});

test("a filter's form keeps its text through a look elsewhere, until it is cancelled", async () => {
  const { user } = open({});
  await user.click(await button("New filter"));
  await user.keyboard("Urgent{Tab}ops");
  await user.click(await button(/^Trash/));
  expect(paramsOf("playbook")).toMatchObject({ state: "trashed", filterForm: null });
  act(() => history.back());
  expect(await screen.findByLabelText("Name")).toHaveProperty("value", "Urgent");
  await button("Remove ops");
  await user.click(await button("Cancel"));
  await user.click(await button("New filter"));
  expect(screen.getByLabelText("Name")).toHaveProperty("value", "");
});

test("a stale edit is refused, and can then be saved over the current version", async () => {
  const current = { ...PLAN, content: "theirs", updated_at: "2026-01-01T11:00:00Z" };
  const diff = { file: "", added: 1, removed: 1, hunks: [], masked: false };
  const saveItem = vi
    .fn<NonNullable<Mocks["saveItem"]>>(never)
    .mockReturnValueOnce({ outcome: "stale", current, diff });
  const { user } = open({ item: "n1" }, { saveItem });
  await user.type(await screen.findByLabelText("Text"), `, mine${SAVE}`);
  await user.click(await button("Save mine over it"));
  expect(saveItem.mock.calls).toMatchObject([
    ["note", { updated_at: TIME }, { content: "first, mine" }],
    ["note", { updated_at: current.updated_at }, { content: "first, mine" }],
  ]);
});

test("an item that cannot be read is not taken for deleted", async () => {
  const saveItem = vi.fn<NonNullable<Mocks["saveItem"]>>(never);
  const { user } = open({ item: "n1" }, { saveItem });
  await user.type(await screen.findByLabelText("Text"), "!");
  mockCommands({ getItem: () => Promise.reject(problem("database is locked", "internal")) });
  refreshLibrary();
  await screen.findByText("Could not read this note: database is locked");
  await user.keyboard(SAVE);
  expect(saveItem.mock.lastCall?.[1]).toEqual({ id: "n1", updated_at: TIME });
});

test("a double click on the trash button is one step", async () => {
  const actOnItem = vi.fn(() => null);
  const { user } = open({ item: "n1" }, { actOnItem });
  await user.dblClick(await button("Move to the trash"));
  expect(actOnItem.mock.calls).toEqual([["n1", "trash"]]);
});

test("emptying the trash names all that it holds, whatever a search shows", async () => {
  const emptyTrash = vi.fn(never);
  const { user } = open({ state: "trashed" }, { emptyTrash });
  await screen.findByText("1 of 3 items");
  await user.click(await button("Empty the trash…"));
  await user.click(
    within(screen.getByRole("alertdialog", { name: "Delete 3 items for good?" })).getByRole("button", {
      name: "Delete",
    }),
  );
  await waitFor(() => expect(emptyTrash.mock.calls).toEqual([[3]]));
});

test("an import names the file that it could not read", async () => {
  const problems = [{ file: "broken.md", message: "it is not text" }];
  const importLibrary = vi.fn(
    (): LibraryImport => ({
      added: 1,
      updated: 0,
      unchanged: 0,
      filtersAdded: 0,
      otherFiles: 0,
      problems,
      warnings: [],
    }),
  );
  const { user } = open({}, { importLibrary });
  await user.click(await button("Import"));
  await user.click(screen.getByRole("menuitem", { name: /^This project/ }));
  expect((await screen.findByText(/^Added 1 item/)).textContent).toContain("broken.md: it is not text");
  expect(importLibrary.mock.calls).toEqual([["/shop/.claude/commands"]]);
});

test("a saved filter that has been deleted gives way to all items", async () => {
  open({ savedFilter: "gone" });
  await waitFor(() => expect(paramsOf("playbook").savedFilter).toBeNull());
});
