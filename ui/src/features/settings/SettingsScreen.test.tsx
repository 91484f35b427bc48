import { act, screen, waitFor, within } from "@testing-library/react";
import { expect, test, vi } from "vitest";
import type { CollectorState, ModelState, Preview } from "../../bindings";
import { followStore } from "../../lib/data/client";
import { showSettings } from "../../lib/navigation/links";
import { history } from "../../lib/navigation/location";
import type { SettingsSection } from "../../lib/navigation/screens";
import { emitEvent, type Mocks, never, problem } from "../../testing/ipc";
import { renderWith } from "../../testing/render";
import { SettingsScreen } from "./SettingsScreen";

function open(section: SettingsSection, commands: Mocks = {}) {
  showSettings(section);
  return renderWith(<SettingsScreen importSetting={null} />, {
    getSettings: () => ({ theme: "system", redaction: {} }),
    appInfo: () => ({ version: "1.0.0", dataDir: "/data", logFile: "/data/scry.log", homeDir: "/home/ann" }),
    previewRedaction: (_, sample) => sample,
    countHidden: () => ({ calls: 0, otherRecords: 0 }),
    collectorState: () => ({ collector: null }) as CollectorState,
    modelState: () => ({ settings: null, key: null, problem: null }),
    ...commands,
  });
}

const button = (name: string) => screen.findByRole("button", { name });
const confirming = async (name: string) =>
  within(await screen.findByRole("alertdialog")).getByRole("button", { name });

test.each([
  ["model", "Key"],
  ["redaction", "Also hide these keys"],
  ["collector", "OTLP/HTTP address"],
] as const)("what is typed under %s is there after Back", async (section, label) => {
  const { user } = open(section);
  await user.type(await screen.findByLabelText(label), "typed");
  await user.click(await button("General"));
  await screen.findByText("/data");
  act(() => history.back());
  expect(await screen.findByLabelText(label)).toHaveProperty("value", "typed");
});

test("the redaction form stays, with the focus, when the rules change", async () => {
  const { user } = open("redaction");
  await followStore();
  const field = await screen.findByLabelText("Also hide these keys");
  await user.click(field);
  await act(() => emitEvent("rulesChanged"));
  await user.keyboard("pin");
  expect(document.activeElement).toBe(field);
  expect(field).toHaveProperty("value", "pin");
});

test("listing models saves no key, and Save and test does", async () => {
  const listModels = vi
    .fn<NonNullable<Mocks["listModels"]>>(() => ["small"])
    .mockRejectedValueOnce(problem("it needs a key"));
  const setModelKey = vi.fn(() => null);
  const { user } = open("model", { listModels, setModelKey, saveModel: () => null, testModel: () => false });
  await user.click(await button("Ollama"));
  await user.click(await button("List its models"));
  await screen.findByText("it needs a key");
  await user.type(screen.getByLabelText("Key"), "sesame");
  await user.click(await button("List its models"));
  await user.click(await button("small"));
  expect([listModels.mock.lastCall?.[1], setModelKey.mock.calls]).toEqual(["sesame", []]);

  await user.click(await button("Save and test"));
  await screen.findByText(/did not call the test tool/);
  expect(setModelKey.mock.calls).toMatchObject([
    [{ endpoint: "http://localhost:11434/v1", name: "small" }, "sesame"],
  ]);
});

test("removing the model says first that its key goes too", async () => {
  let state: ModelState = {
    settings: { endpoint: "http://localhost:1", name: "small" },
    key: { is: "keyring" },
    problem: null,
  };
  function removeModel() {
    state = { settings: null, key: null, problem: null };
    return null;
  }
  const { user } = open("model", { modelState: () => state, removeModel });
  await user.click(await button("Remove model…"));
  await screen.findByText("Its saved key is deleted too.");
  expect(state.settings).not.toBeNull();
  await user.click(await confirming("Remove"));
  await screen.findByText("Removed the model and its key");
  expect(screen.getByLabelText("Endpoint")).toHaveProperty("value", "");
});

test("a built-in server whose program is gone is offered for repair", async () => {
  const applyAddition = vi.fn(never);
  const { user } = open("built-in", {
    builtInServers: () => [{ name: "traces", about: "", tools: [] }],
    additionTargets: () => [
      { client: "Cursor", scope: "user", file: "/mcp.json", project: null, exists: true },
    ],
    planAddition: () =>
      ({ servers: [{ offer: "repair" }], diffs: [], fingerprint: "f1" }) as unknown as Preview,
    applyAddition,
  });
  await screen.findByText(/the program that it names is gone/);
  await user.dblClick(await button("Repair scry-traces"));
  expect(applyAddition.mock.calls).toMatchObject([[{ server: "traces", file: "/mcp.json" }, "f1"]]);
});

test("a limit that was written by hand is shown, and traces go only after a confirmation", async () => {
  const limits = { days: 45, megabytes: 5000 };
  const deleteTraces = vi.fn(never);
  const { user } = open("storage", {
    getKeeping: () => ({ limits, defaults: limits, bytes: 1, pinnedCalls: 0 }),
    deleteTraces,
  });
  expect((await screen.findByRole("combobox", { name: "Age limit" })).textContent).toBe("45 days");
  await user.click(await button("Delete all traces…"));
  await user.click(await confirming("Cancel"));
  expect(deleteTraces).not.toHaveBeenCalled();
  await user.click(await button("Delete all traces…"));
  await user.click(await confirming("Delete"));
  await waitFor(() => expect(deleteTraces.mock.calls).toEqual([[{ of: "everything" }]]));
});
