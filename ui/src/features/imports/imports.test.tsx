import { screen, within } from "@testing-library/react";
import { expect, test, vi } from "vitest";
import type { ClientHistory, ImportState } from "../../bindings";
import { never, problem } from "../../testing/ipc";
import { renderWith } from "../../testing/render";
import { ImportRow } from "./ImportRow";
import { ImportSetting } from "./ImportSetting";

const NOTHING = {
  following: [],
  files: 0,
  sessions: 0,
  turns: 0,
  mcpCalls: 0,
  wireCalls: 0,
  unreadableLines: 0,
  problems: [],
};

const client = (client: string, name: string, more: Partial<ClientHistory> = {}): ClientHistory => ({
  ...NOTHING,
  client,
  name,
  wireName: client,
  defaultDir: `/.${client}`,
  found: true,
  ...more,
});

const importState = (): ImportState => ({
  ...NOTHING,
  turns: 3,
  clients: [
    client("codex", "Codex", {
      following: ["/.codex/sessions"],
      files: 2,
      turns: 3,
      mcpCalls: 9,
      wireCalls: 4,
    }),
    client("copilot", "Copilot CLI", { found: false }),
    client("gemini", "Gemini CLI"),
    client("qwen", "Qwen Code"),
  ],
});

test("Setup names the history that is not read yet, imports it with one click, and shows a refusal", async () => {
  const startImport = vi.fn(() => Promise.reject(problem("the disk is full")));
  const { user } = renderWith(<ImportRow />, { importState, startImport, appInfo: never });

  await screen.findByText("Import the history of Gemini CLI and Qwen Code");
  expect(screen.getByText(/^Reads prompts/).textContent).toContain("from /.gemini, /.qwen, now");
  expect(startImport).not.toHaveBeenCalled();
  await user.click(screen.getByRole("button", { name: "Import" }));
  expect((await screen.findByRole("alert")).textContent).toBe("the disk is full");
  expect(startImport.mock.calls).toEqual([[null, null]]);
});

test("Settings imports, finds and forgets each client by itself", async () => {
  const [startImport, stopImport] = [vi.fn(() => null), vi.fn(() => null)];
  const mocks = { importState, startImport, stopImport, chooseFolder: () => "/elsewhere", appInfo: never };
  const { user } = renderWith(<ImportSetting />, mocks);
  const click = async (name: string, button: string) =>
    user.click(within(await screen.findByRole("listitem", { name })).getByRole("button", { name: button }));

  await click("Qwen Code", "Import");
  await click("Copilot CLI", "Choose a folder…");
  await vi.waitFor(() =>
    expect(startImport.mock.calls).toEqual([
      ["qwen", null],
      ["copilot", "/elsewhere"],
    ]),
  );

  await click("Codex", "Forget…");
  await screen.findByText(/erases 3 turns and the 5 calls that Scry did not record/);
  expect(stopImport).not.toHaveBeenCalled();
  await user.click(screen.getByRole("button", { name: "Erase from Scry" }));
  await vi.waitFor(() => expect(stopImport.mock.calls).toEqual([["codex", true]]));
});
