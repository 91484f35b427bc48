// Ways from any screen into another. None changes the top bar's choice.

import { type Call, commands, type ServerKey, type ToolUse } from "../../bindings";
import { announceFailure } from "../announce";
import { dataOf } from "../data/ipc";
import { editFilter } from "../filter";
import { type Override, openScreen, useLocation } from "./location";
import { currentScope, resume } from "./scope";
import type { ParamsOf, ServerTab, SettingsSection } from "./screens";

type Listing = Partial<Omit<ParamsOf<"traffic">, "filter">>;

const EVERYTHING = { project: null, since: null, withoutOwn: false } as const;

/** A link is about what its own screen shows, so it takes that screen's scope along. */
function inherited(): Override {
  const { screen, screens } = useLocation.getState();
  return screens[screen].override;
}

/** Opens Traffic on the calls of this screen's scope that match. */
export function showCalls(filter: string, listing: Listing = {}, override: Override = {}) {
  openScreen("traffic", { filter, ...listing }, { ...inherited(), ...override });
}

/** Opens Traffic on all calls that match, and widens whichever part of the scope would hide some. */
export function showAllCalls(filter: string, listing: Listing = {}) {
  const { project, since, withoutOwn, lastCall } = currentScope();
  const count = async (part: object) =>
    (await dataOf(commands.countCalls(filter, { ...EVERYTHING, lastCall: null, ...part }, null))).matching;
  Promise.all([{}, { project }, { since }, { withoutOwn }, { lastCall }].map(count)).then(
    ([all, inProject, inRange, notOwn, beforePause]) => {
      if (beforePause !== all) resume();
      showCalls(filter, listing, {
        ...(inProject !== all && { project: null }),
        ...(inRange !== all && { since: null }),
        ...(notOwn !== all && { withoutOwn: false }),
      });
    },
    announceFailure("show the calls"),
  );
}

export const showCall = (id: number) => showAllCalls(`id:${id}`, { call: id });

/** The tool-use id comes first, because it stays when a recorded call replaces a transcript's. */
export const toolKey = ({ toolUseId, callId }: Pick<ToolUse, "toolUseId" | "callId">) =>
  toolUseId ?? `call ${callId}`;

/** Opens Agents on the turn that made a call, with that call selected. */
export function showInAgents({ id, turnId, toolUseId }: Call) {
  openScreen("agents", { turn: turnId, tool: toolKey({ toolUseId, callId: id }) });
}

/** Opens Agents on the latest turn of a session. */
export function showSession(session: string) {
  editFilter("", { do: "term", key: "session", value: session }).then(
    (filter) => openScreen("agents", { filter }),
    announceFailure("show the session"),
  );
}

export function showServer({ name, project }: ServerKey, tab?: ServerTab) {
  openScreen("servers", { server: name, serverProject: project, tab });
}

export const showRule = (rule: number) => openScreen("rules", { rule });

export const showSettings = (section: SettingsSection) => openScreen("settings", { section });

export const playDemo = () => openScreen("game", { demo: true });
