import { act, screen } from "@testing-library/react";
import { expect, test, vi } from "vitest";
import type { FilePlan, Preview, RecordingState, ServerRow } from "../../bindings";
import { openScreen, useLocation } from "../../lib/navigation/location";
import { emitEvent, type Mocks, mockCommands, never, problem } from "../../testing/ipc";
import { renderWith } from "../../testing/render";
import { SetupScreen } from "./SetupScreen";

const FILE = "/shop/.mcp.json";
const ROW = {
  id: "db",
  name: "db",
  launch: "db-server",
  state: "unwrapped",
  offer: "wrap",
  picked: true,
  snippet: null,
} as ServerRow;
const PREVIEW: Preview = {
  tracked: false,
  canBePrivate: false,
  file: FILE,
  client: "Claude Code",
  scope: "project",
  mode: "shared",
  locked: null,
  restart: "Restart Claude Code",
  fingerprint: "f1",
  servers: [ROW],
  diffs: [{ file: FILE, added: 1, removed: 1, hunks: [], masked: false }],
};

/** Mocks one config, of which there is nothing to unwrap. */
const having = (plan: Partial<FilePlan>): Mocks => ({
  listConfigs: () => ({
    configs: [{ file: FILE, scope: null, project: null, client: null, chosen: true }],
    missing: [],
  }),
  planConfig: (request) => ({
    request,
    preview: null,
    problem: null,
    ...(request.action === "wrap" && plan),
  }),
});

function open(commands: Mocks) {
  openScreen("setup");
  return renderWith(<SetupScreen importRow={null} />, {
    appInfo: never,
    importState: () => Promise.reject(problem("unreadable")),
    recordingState: () => ({ calls: 1 }) as RecordingState,
    listConfigChanges: () => [],
    ...commands,
  });
}

test("a new config appears by itself, with its line and column while it is broken", async () => {
  open({ listConfigs: () => ({ configs: [], missing: [] }) });
  await screen.findByText("Choose a project");

  const syntax = { line: 4, column: 33, problem: "expected comma" };
  mockCommands(having({ problem: { message: "", syntax } as FilePlan["problem"] }));
  await act(() => emitEvent("configsChanged"));
  expect((await screen.findByRole("alert")).textContent).toContain(
    "not valid JSONLine 4, column 33: expected comma",
  );
  expect(screen.queryByRole("button", { name: /^Wrap/ })).toBeNull();

  mockCommands(having({ preview: PREVIEW }));
  await act(() => emitEvent("configsChanged"));
  await screen.findByRole("button", { name: "Wrap 1 server" });
});

test("toasts keep above the bar with the Wrap button, for as long as it is shown", async () => {
  const height = vi.spyOn(HTMLElement.prototype, "offsetHeight", "get").mockReturnValue(90);
  const lift = () => document.documentElement.style.getPropertyValue("--toasts-lift");
  const { unmount } = open(having({ preview: PREVIEW }));
  await screen.findByRole("button", { name: "Wrap 1 server" });
  expect(lift()).toBe("90px");
  unmount();
  expect(lift()).toBe("");
  height.mockRestore();
});

test("a double click wraps once, and stays to say what to restart", async () => {
  const applyConfig = vi.fn(() => ({ backups: [], warnings: [] }));
  const { user } = open({ ...having({ preview: PREVIEW }), applyConfig });
  await user.dblClick(await screen.findByRole("button", { name: "Wrap 1 server" }));
  await screen.findByText(/^Restart Claude Code to start recording/);
  expect(applyConfig.mock.calls).toMatchObject([[{ action: "wrap", file: FILE }, "f1"]]);
  expect(useLocation.getState().screen).toBe("setup");
});

test("Esc leaves the snippet", async () => {
  const row = { ...ROW, offer: null, picked: false, snippet: { replaces: ["cmd"], text: "cmd: scry" } };
  const { user } = open(having({ preview: { ...PREVIEW, locked: "It is YAML", servers: [row], diffs: [] } }));
  await user.click(await screen.findByText("Snippet…"));
  await screen.findByText("cmd: scry");
  await user.keyboard("{Escape}");
  expect(screen.queryByText("cmd: scry")).toBeNull();
});
