// Stands in for the app's Rust side.

import { emit } from "@tauri-apps/api/event";
import { mockIPC, mockWindows } from "@tauri-apps/api/mocks";
import type { commands, events, Problem } from "../bindings";

type Commands = typeof commands;
type DataOf<Reply> = Reply extends { status: "ok"; data: infer Data }
  ? Data
  : Exclude<Reply, { status: "error"; error: Problem }>;
type Answer<Name extends keyof Commands> = DataOf<Awaited<ReturnType<Commands[Name]>>>;

/** Each takes its command's arguments and gives its data. To fail, throw `problem(…)`. */
export type Mocks = {
  [Name in keyof Commands]?: (...args: Parameters<Commands[Name]>) => Answer<Name> | Promise<Answer<Name>>;
};

export const problem = (message: string, code: Problem["code"] = "not_found"): Problem => ({
  code,
  message,
  span: null,
});

/** For a command that is still under way when the test looks. */
export const never = () => new Promise<never>(() => {});

/** What has been copied, oldest first. */
export const clipboard: string[] = [];

/** What nearly every screen reads. */
const DEFAULTS: Mocks = {
  listRules: () => ({ rules: [], unreadable: [], fileProblem: null, storeProblem: null }),
  listServers: () => [],
  stopQuery: () => null,
  logFailure: () => null,
};

let mocks: Mocks = {};

/** Adds to the test's mocks. A command without one fails the test. */
export function mockCommands(more: Mocks) {
  Object.assign(mocks, more);
}

export function resetIpc() {
  mocks = { ...DEFAULTS };
  clipboard.length = 0;
  mockWindows("main");
  mockIPC(
    (command, payload = {}) => {
      if (command === "plugin:clipboard-manager|write_text")
        return clipboard.push((payload as { text: string }).text);
      const name = command.replace(/_(.)/g, (_, letter) => letter.toUpperCase()) as keyof Commands;
      const mock = mocks[name] as ((...args: unknown[]) => unknown) | undefined;
      if (mock) return mock(...Object.values(payload));
      console.error(`commands.${name} is not mocked`);
      return never();
    },
    { shouldMockEvents: true },
  );
}

type Payload<Name extends keyof typeof events> = Parameters<
  Parameters<(typeof events)[Name]["listen"]>[0]
>[0]["payload"];

/** Sends one of the app's events to the page. */
export function emitEvent<Name extends keyof typeof events>(name: Name, payload?: Payload<Name>) {
  return emit(
    name.replace(/[A-Z]/g, (letter) => `-${letter.toLowerCase()}`),
    payload ?? null,
  );
}
