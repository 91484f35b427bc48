import { screen, waitFor, within } from "@testing-library/react";
import { expect, test, vi } from "vitest";
import type { LiveServer, Restarted } from "../../../bindings";
import { openScreen } from "../../../lib/navigation/location";
import { type Mocks, never } from "../../../testing/ipc";
import { renderWith } from "../../../testing/render";
import { aRule, ruleFile } from "../../../testing/rules";
import { ServersScreen } from "../ServersScreen";
import { QUIET, runOf } from "../testing";

const live = (connectionId: number, rest: Partial<LiveServer> = {}) =>
  ({
    connectionId,
    server: "shop",
    project: null,
    client: "editor",
    memoryBytes: 40e6,
    processes: 1,
    startupMs: 320,
    idleMs: 12_000,
    olderCode: null,
    ...rest,
  }) as LiveServer;

const RESTARTED: Restarted = {
  server: "shop",
  restarted: 1,
  failed: 0,
  connections: [],
  summary: "Restarted.",
};

function open(mocks: Mocks, tab: "connections" | "tokens" = "tokens") {
  openScreen("servers", { tab });
  return renderWith(<ServersScreen />, { ...QUIET, ...mocks });
}

test("a server shows what its clients' processes cost, and the live ones are listed largest first", async () => {
  const servers = [live(1), live(2, { idleMs: 90_000 }), live(3, { server: "db", memoryBytes: 900e6 })];
  const { user } = open({ liveServers: () => servers });
  await screen.findByText("2 clients · 80.0 MB · 320 ms to start · idle 12 s");
  await user.click(screen.getByRole("button", { name: "3 live · 980 MB" }));
  const rows = within(await screen.findByRole("region", { name: "Live servers" })).getAllByRole("row");
  expect(rows[1]?.textContent).toBe("dbeditor900 MB320 ms12 s");
});

test("the workbench's own process is not counted as a client", async () => {
  open({ liveServers: () => [live(1), live(2, { client: "scry" })] });
  await screen.findByText("1 client · 40.0 MB · 320 ms to start · idle 12 s");
});

test("a server that keep-alive has given up says so, and not that its client has left", async () => {
  const diagnosis = { cause: "crash_at_start", message: "It exited.", fix: "Mend it." } as const;
  open({ latestRuns: () => [runOf("shop", { state: "crashed", diagnosis, gaveUpAfter: 6 })] });
  await screen.findByText(/^Keep-alive gave up after 6 failures in a row/);
  screen.getByText("Down for its clients");
});

test("a restart for clients needs keep-alive, and a failed one stays with its cause", async () => {
  const file = ruleFile([aRule(1)]);
  const connections = [{ state: "failed" as const, cause: "it exited with code 1" }];
  const { user } = open({ ...file.mocks, restartLiveServer: () => ({ ...RESTARTED, connections }) });
  const restart = await screen.findByRole<HTMLButtonElement>("button", { name: "Restart for clients" });
  const keep = screen.getByRole<HTMLButtonElement>("checkbox", { name: "Keep alive" });
  await waitFor(() => expect([restart.disabled, keep.disabled]).toEqual([true, false]));
  await user.click(keep);
  await waitFor(() => expect(restart.disabled).toBe(false));
  await user.click(restart);
  await waitFor(() =>
    expect(document.querySelector(".toast[data-failed=true]")?.textContent).toMatch(/It exited with code 1/),
  );
  await user.click(keep);
  await waitFor(() => expect(file.ids()).toEqual([1]));
});

test("older code is replaced in one click, which says that it turns keep-alive on", async () => {
  const file = ruleFile();
  const olderCode = { file: "/code/shop/index.js", changedAt: new Date().toISOString() };
  const restartLiveServer = vi.fn(() => ({
    ...RESTARTED,
    summary: `Restarted with ${file.ids().length} rule.`,
  }));
  const { user } = open({ ...file.mocks, liveServers: () => [live(1, { olderCode })], restartLiveServer });
  await screen.findByText("/code/shop/index.js");
  await user.dblClick(screen.getByRole("button", { name: "Keep alive and restart" }));
  await screen.findByText("Restarted with 1 rule.");
  expect(restartLiveServer).toHaveBeenCalledOnce();
});

test("a restarted connection says why, and leads to the one before", async () => {
  const common = { startedAt: new Date().toISOString(), command: [], continues: null, continuedBy: null };
  const runs = [
    runOf("shop", { ...common, id: 2, state: "running", restartCause: "files", continues: 1 }),
    runOf("shop", { ...common, id: 1, state: "restarted", continuedBy: 2 }),
  ];
  const { user } = open({ listRuns: () => runs, getConnection: never }, "connections");
  await screen.findByRole("button", { name: /after files changed.*Running/ });
  await user.click(screen.getByRole("button", { name: "Show the one before" }));
  screen.getByRole("button", { name: /Stopped for a restart/, current: true });
});
