// Ask's state. The conversation itself is in Rust, so a turn goes on while the user is on another screen.

import { create } from "zustand";
import { type AskView, commands, events, type PickedServer } from "../../../bindings";
import { messageOf } from "../../../lib/announce";
import { coalesce } from "../../../lib/data/coalesce";
import { dataOf } from "../../../lib/data/ipc";
import { setParams } from "../../../lib/navigation/location";
import { currentScope } from "../../../lib/navigation/scope";
import { refreshListing } from "../../../lib/workbench/control";

interface Chat extends AskView {
  draft: string;
  /** By `idOf`. */
  picked: string[];
  busy: boolean;
  hasSent: boolean;
  /** Why the last prompt could not be sent. */
  problem: string | null;
}

export const useChat = create<Chat>(() => ({
  session: null,
  turns: [],
  draft: "",
  picked: [],
  busy: false,
  hasSent: false,
  problem: null,
}));

const isUnderWay = ({ turns }: AskView) =>
  turns.some(({ phase }) => phase.is !== "ended" && phase.is !== "failed");

const readView = coalesce(
  async () => {
    const view = await commands.askView();
    // A turn from before the page was loaded again has no `send` that waits for it.
    useChat.setState(({ hasSent }) => (hasSent ? view : { ...view, busy: isUnderWay(view) }));
  },
  (tookMs) => tookMs,
);

export async function followAsk() {
  await events.askChanged.listen(readView);
  // The conversation outlives a page that is loaded again.
  readView();
}

/** The first time, the server that was on show is picked. */
export function openAsk(shown: string | undefined) {
  const { picked, turns } = useChat.getState();
  if (shown && picked.length === 0 && turns.length === 0) useChat.setState({ picked: [shown] });
  setParams("servers", { pane: "ask" }, { push: true });
}

export function pick(id: string, on: boolean) {
  useChat.setState(({ picked }) => ({
    picked: on ? [...picked, id] : picked.filter((other) => other !== id),
  }));
}

/** Without a prompt, the turn that failed goes on from where it was. */
export async function send(prompt: string | null, servers: PickedServer[]) {
  useChat.setState(({ draft }) => ({
    busy: true,
    hasSent: true,
    problem: null,
    draft: draft === prompt ? "" : draft,
  }));
  try {
    await dataOf(commands.askModel(prompt, servers, currentScope().project));
  } catch (error) {
    const problem = messageOf(error);
    useChat.setState(({ draft }) => ({ problem, draft: draft || (prompt ?? "") }));
    void refreshListing();
  }
  useChat.setState({ busy: false });
}
