import { act, screen } from "@testing-library/react";
import { expect, test, vi } from "vitest";
import { openScreen } from "../../../lib/navigation/location";
import { type Mocks, never } from "../../../testing/ipc";
import { renderWith } from "../../../testing/render";
import { ServersScreen } from "../ServersScreen";
import { QUIET, SHOP } from "../testing";
import { useChat } from "./chat";

async function open(commands: Mocks) {
  openScreen("servers");
  const settings = { endpoint: "http://localhost:1/v1", name: "small" };
  const { user } = renderWith(<ServersScreen />, {
    ...QUIET,
    modelState: () => ({ settings, key: null, problem: null }),
    ...commands,
  });
  await user.click(await screen.findByRole("button", { name: "Ask" }));
  await screen.findByRole("textbox", { name: "Prompt" });
  return user;
}

test("a prompt outlives the pane, and a double click on Ask does not cancel it", async () => {
  const [askModel, cancelAsk] = [vi.fn(never), vi.fn(never)];
  const user = await open({ askModel, cancelAsk });
  await user.keyboard("Buy tea");
  await user.click(screen.getByRole("button", { name: /^shop/ }));
  await user.keyboard("q");
  await screen.findByRole("textbox", { name: "Prompt" });
  await user.dblClick(screen.getAllByRole("button", { name: "Ask" }).at(-1) as HTMLElement);
  await screen.findByRole("button", { name: "Cancel" });
  expect(askModel.mock.calls).toEqual([["Buy tea", [{ key: SHOP, shown: "node shop.js" }], null]]);
  expect(cancelAsk).not.toHaveBeenCalled();
});

test("a double click declines one call, and not the next", async () => {
  const approve = (question: number) => {
    const phase = {
      is: "approving",
      question,
      call: { index: 0, server: "shop", tool: "order", arguments: "{}" },
    } as const;
    useChat.setState({ turns: [{ prompt: "Buy tea", model: "small", parts: [], phase }] });
  };
  const decideAsk = vi.fn(never);
  const user = await open({ decideAsk });
  act(() => approve(1));
  await user.dblClick(screen.getByRole("button", { name: "Decline" }));
  expect(decideAsk.mock.calls).toEqual([[1, false]]);
});
