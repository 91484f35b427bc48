import { act, screen, waitFor } from "@testing-library/react";
import { expect, test, vi } from "vitest";
import type { CallResult } from "../../../bindings";
import { history, openScreen, paramsOf } from "../../../lib/navigation/location";
import { type Mocks, mockCommands, never } from "../../../testing/ipc";
import { renderWith } from "../../../testing/render";
import { ServersScreen } from "../ServersScreen";
import { entryOf, QUIET, runShop, SHOP, toolOf } from "../testing";

const PRICE = toolOf("price", '{"item": {"type": "string"}, "till": {"enum": [9007199254740993]}}');
const OK: CallResult = { status: "ok", result: "{}", error: null, message: null, durationMs: 1 };
const CALL = "{Control>}{Enter}{/Control}";

function open(commands: Mocks = {}, params: Parameters<typeof openScreen<"servers">>[1] = {}) {
  runShop();
  openScreen("servers", params);
  const listItems = () => ({ items: [PRICE, toolOf("order")], next: null });
  return renderWith(<ServersScreen />, { ...QUIET, listItems, ...commands });
}

const field = (name: string) => screen.findByRole("textbox", { name: new RegExp(`^${name}`) });

test("arguments outlive the tab, and are checked and sent with every digit", async () => {
  const sendCall = vi.fn<NonNullable<Mocks["sendCall"]>>(never);
  const validateInput = vi.fn<NonNullable<Mocks["validateInput"]>>(() => []);
  const { user } = open({ sendCall, validateInput });
  await user.type(await field("item"), "tea");
  await user.click(screen.getByRole("radio", { name: "9007199254740993" }));
  await user.click(screen.getByRole("tab", { name: "Log" }));
  await user.click(screen.getByRole("tab", { name: "Workbench" }));
  await field("item");
  await user.keyboard(CALL);
  await waitFor(() =>
    expect(sendCall.mock.lastCall?.[1].arguments).toBe('{\n  "item": "tea",\n  "till": 9007199254740993\n}'),
  );
  expect(validateInput.mock.lastCall?.[0]).toContain("[9007199254740993]");
});

test("the validator is given a recursive schema without its circle", async () => {
  const validateInput = vi.fn<NonNullable<Mocks["validateInput"]>>(() => []);
  const listItems = () => ({ items: [toolOf("plant", '{"next": {"$ref": "#"}}')], next: null });
  open({ listItems, validateInput });
  await waitFor(() => expect(validateInput).toHaveBeenCalled());
  expect(validateInput.mock.lastCall?.[0]).not.toContain('"#"');
});

const form = (name: string) => screen.findByRole("heading", { name });

test("the location holds the chosen tool, so Back and Forward step through the tools", async () => {
  const { user } = open();
  await form("price");
  await user.click(screen.getByRole("button", { name: "order" }));
  expect(paramsOf("servers")).toMatchObject({ server: "shop", kind: "tool", item: "order" });
  act(() => history.back());
  await form("price");
  act(() => history.forward());
  await form("order");
});

test("a restored tool is shown, is not taken to another server, and is there again on return", async () => {
  const serverListing = () => ({ servers: [entryOf("shop"), entryOf("till")], problems: [] });
  const { user } = open({ serverListing }, { server: "shop", kind: "tool", item: "order" });
  await form("order");
  await user.keyboard("{ArrowDown}");
  expect(paramsOf("servers")).toMatchObject({ server: "till", item: null });
  await user.keyboard("{ArrowUp}");
  await form("order");
  expect(paramsOf("servers").item).toBe("order");
});

test("the first tool is not replaced by the next when it goes, so Ctrl+Enter calls none", async () => {
  const sendCall = vi.fn(never);
  const { user } = open({ sendCall });
  await field("item");
  mockCommands({ listItems: () => ({ items: [toolOf("order")], next: null }) });
  act(() => runShop({ lists: 2 }));
  await screen.findByText("No tool is chosen");
  await user.keyboard(CALL);
  expect(sendCall).not.toHaveBeenCalled();
});

test("a repeat leaves out an argument that the new build has dropped, and one that may write waits", async () => {
  const repeatCall = vi.fn<NonNullable<Mocks["repeatCall"]>>(() => null);
  const item = toolOf("price", '{"sku": {"type": "string"}}');
  const { user } = open({
    sendCall: () => OK,
    restartServer: () => ({ is: "repeatable", kind: "tool", item }),
    repeatCall,
  });
  await user.type(await field("item"), "tea");
  act(() => runShop({ last: { kind: "tool", id: "price" } }));
  await user.click(screen.getByRole("button", { name: "Restart and repeat" }));
  await screen.findByRole("button", { name: "Send anyway" });
  expect(repeatCall.mock.calls).toMatchObject([[SHOP, { id: "price", arguments: "{}" }]]);
});

test("the answer to an elicitation outlives the tab, and is sent once", async () => {
  const answerQuestion = vi.fn<NonNullable<Mocks["answerQuestion"]>>(() => null);
  const { user } = open({ answerQuestion });
  const params = JSON.stringify({
    message: "Who?",
    requestedSchema: { properties: { guest: { type: "string" } } },
  });
  act(() => runShop({ questions: [{ id: 7, method: "elicitation/create", params }] }));
  await user.type(await field("guest"), "Ada");
  await user.click(screen.getByRole("tab", { name: "Log" }));
  await user.click(screen.getByRole("tab", { name: "Workbench" }));
  await user.dblClick(await screen.findByRole("button", { name: "Accept" }));
  await waitFor(() => expect(answerQuestion).toHaveBeenCalledOnce());
  expect(JSON.parse(answerQuestion.mock.lastCall?.[2] ?? "")).toEqual({
    action: "accept",
    content: { guest: "Ada" },
  });
});
