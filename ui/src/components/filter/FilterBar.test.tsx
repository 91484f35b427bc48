import { screen, waitFor } from "@testing-library/react";
import { expect, test, vi } from "vitest";
import { history, openScreen, paramsOf, setParams, useParam } from "../../lib/navigation/location";
import { FILTER_MOCKS } from "../../testing/calls";
import { mockCommands } from "../../testing/ipc";
import { renderWith } from "../../testing/render";
import { FilterBar } from "./FilterBar";
import { typedFilter } from "./typing";

function Bar() {
  return (
    <FilterBar
      label="Filter"
      draftKey="test"
      value={useParam("traffic", "filter")}
      onChange={(filter, options) => setParams("traffic", { filter }, options)}
    />
  );
}

const field = () => screen.getByRole<HTMLInputElement>("combobox");
const chips = () => [...document.querySelectorAll(".chip")].map((chip) => chip.textContent);
const showsChips = (...expected: string[]) => waitFor(() => expect(chips()).toEqual(expected));
const applies = (filter: string) => waitFor(() => expect(paramsOf("traffic").filter).toBe(filter));

test("a key and its value complete into a chip, which can be edited or removed", async () => {
  const { user } = renderWith(<Bar />, FILTER_MOCKS);
  await user.keyboard("/ser");
  await screen.findByRole("option", { name: /^server:/ });
  await user.keyboard("{Tab}");
  await screen.findByRole("option", { name: /^server:shop/ });
  await user.keyboard("{Tab}");
  await showsChips("server:shop");
  await user.keyboard("status:error ");
  await showsChips("server:shop", "status:error");

  await user.keyboard("{Backspace}");
  expect([field().value, paramsOf("traffic").filter]).toEqual(["status:error", "server:shop status:error"]);
  await user.click(await screen.findByRole("button", { name: "Remove server:shop" }));
  await applies("status:error");
});

test("words apply while they are typed, until they grow into a key, and Back undoes them at once", async () => {
  openScreen("traffic", { filter: "status:error" });
  const { user } = renderWith(<Bar />, FILTER_MOCKS);
  await user.keyboard("/toox");
  await applies("status:error toox");
  await user.keyboard("{Backspace}l:");
  await applies("status:error");
  await user.keyboard("say");
  await applies("status:error tool:say");
  await user.keyboard("{Enter}");
  await showsChips("status:error", "tool:say");

  history.back();
  await showsChips("status:error");
  history.forward();
  await showsChips("status:error", "tool:say");
});

test("a bad term is pointed at, outlives the bar, and counts for an export though no list applies it", async () => {
  const { user, unmount } = renderWith(<Bar />, FILTER_MOCKS);
  await user.keyboard("/hello sever:x{Enter}");
  expect((await screen.findByRole("alert")).querySelector("mark")?.textContent).toBe("sever:x");
  expect(chips()).toEqual([]);
  expect(typedFilter("test", paramsOf("traffic").filter)).toBe("hello sever:x");

  unmount();
  renderWith(<Bar />);
  expect(field().value).toBe("hello sever:x");
  openScreen("traffic", { filter: "tool:say" });
  await showsChips("tool:say");
  expect(field().value).toBe("");
});

test("text that is no filter can be searched for as it is", async () => {
  const editFilter = vi.fn(() => '"at file:12"');
  const { user } = renderWith(<Bar />, { ...FILTER_MOCKS, editFilter });
  await user.click(field());
  await user.paste("at file:12");
  await user.click(await screen.findByRole("button", { name: /Search for it as text/ }));
  await showsChips('"at file:12"');
  expect(editFilter).toHaveBeenCalledWith("", { do: "phrase", text: "at file:12" });
});

test("a saved filter that no longer parses goes to the field", async () => {
  openScreen("traffic", { filter: "colour:red" });
  renderWith(<Bar />, FILTER_MOCKS);
  await screen.findByRole("alert");
  expect([field().value, paramsOf("traffic").filter]).toEqual(["colour:red", ""]);
});

test("no key is lost while the filter is slow to parse", async () => {
  openScreen("traffic", { filter: "status:error" });
  const { user } = renderWith(<Bar />, FILTER_MOCKS);
  await showsChips("status:error");
  let release = () => {};
  const held = new Promise<void>((resolve) => {
    release = resolve;
  });
  mockCommands({ parseFilter: (filter) => held.then(() => FILTER_MOCKS.parseFilter(filter)) });
  await user.keyboard("x/server:shop last{Enter}");
  release();
  await showsChips("server:shop", "last");
  expect(paramsOf("traffic").filter).toBe("server:shop last");
});
