import { Eraser, ListTree, Square } from "lucide-react";
import { useId, useLayoutEffect, useRef, useState } from "react";
import { commands, type PickedServer } from "../../../bindings";
import { Banner } from "../../../components/Banner";
import { Button } from "../../../components/Button";
import { Checkbox } from "../../../components/Checkbox";
import { TextArea } from "../../../components/Input";
import { ModelForm } from "../../../components/model/ModelForm";
import { originOf, useModel } from "../../../components/model/state";
import { Prose } from "../../../components/Prose";
import { SectionHead } from "../../../components/SectionHead";
import { ServerName, useServerColour } from "../../../components/ServerName";
import { SplitPane } from "../../../components/SplitPane";
import { useActions } from "../../../lib/actions/registry";
import { announceFailure } from "../../../lib/announce";
import { dataOf } from "../../../lib/data/ipc";
import { showSession, showSettings } from "../../../lib/navigation/links";
import { idOf } from "../../../lib/workbench/state";
import type { ServerRow } from "../rows";
import { pick, send, useChat } from "./chat";
import { Turn } from "./Turn";
import "./AskPane.css";

/** Within this many pixels of the end, the conversation follows the answer. */
const NEAR_END = 48;

function Picker({ servers }: { servers: PickedServer[] }) {
  const { picked, busy } = useChat();
  const colourOf = useServerColour();
  const group = useId();
  return (
    <aside className="ask-servers" aria-label="Servers for the model">
      <SectionHead title="Tools from" />
      {servers.length === 0 && <p className="muted">No server can be started.</p>}
      {servers.map(({ key, shown }, at) => {
        const checked = picked.includes(idOf(key));
        return (
          <div key={idOf(key)} className="ask-server" data-tooltip={key.project ?? undefined}>
            <Checkbox
              id={group + at}
              checked={checked}
              disabled={busy}
              onChange={(on) => pick(idOf(key), on)}
            />
            <label htmlFor={group + at}>
              <ServerName name={key.name} colour={colourOf(key.name)} />
            </label>
            {checked && <code>{shown}</code>}
          </div>
        );
      })}
    </aside>
  );
}

function Conversation({ servers, origin }: { servers: PickedServer[]; origin: string | null }) {
  const { turns, draft, picked, busy, problem } = useChat();
  const log = useRef<HTMLDivElement>(null);
  const follows = useRef(true);
  useLayoutEffect(() => {
    if (turns.length > 0 && follows.current) log.current?.scrollTo({ top: log.current.scrollHeight });
  }, [turns]);

  function ask(prompt: string | null) {
    follows.current = true;
    void send(
      prompt,
      servers.filter(({ key }) => picked.includes(idOf(key))),
    );
  }
  const ready = draft.trim() !== "" && !busy;
  const cancel = () => void commands.cancelAsk();
  useActions("Ask", [
    { label: "Send the prompt", keys: ["mod+enter"], hint: "Send", run: () => ask(draft), disabled: !ready },
    { label: "Cancel the response", keys: ["mod+."], hint: "Cancel", run: cancel, disabled: !busy },
  ]);

  return (
    <div className="ask-chat">
      <div
        ref={log}
        className="ask-log"
        role="log"
        onScroll={({ currentTarget: { scrollHeight, scrollTop, clientHeight } }) => {
          follows.current = scrollHeight - scrollTop - clientHeight < NEAR_END;
        }}
      >
        {turns.length === 0 && (
          <p className="ask-intro muted">
            The model can call the tools of the servers that you pick. It waits for you before each tool that
            is not marked read-only. Your prompt goes to {origin}, and so do the tools’ results, with their
            secrets masked.
          </p>
        )}
        {turns.map((turn, at) => (
          <Turn
            key={at}
            turn={turn}
            onRetry={at === turns.length - 1 && !busy ? () => ask(null) : undefined}
          />
        ))}
      </div>
      {problem && (
        <Banner tone="error">
          Could not ask: <Prose text={problem} />
        </Banner>
      )}
      <div className="ask-composer">
        <TextArea
          autoFocus
          name="prompt"
          mono={false}
          aria-label="Prompt"
          placeholder={turns.length > 0 ? "Follow up" : "What should the model do?"}
          value={draft}
          onChange={(draft) => useChat.setState({ draft })}
        />
        {busy ? (
          <Button once icon={Square} chord="mod+." onClick={cancel}>
            Cancel
          </Button>
        ) : (
          <Button once variant="filled" chord="mod+enter" disabled={!ready} onClick={() => ask(draft)}>
            Ask
          </Button>
        )}
      </div>
    </div>
  );
}

export function AskPane({ rows }: { rows: ServerRow[] }) {
  const model = useModel();
  const session = useChat((chat) => chat.session);
  // The form stays until its test has passed, although the model is saved before that.
  const [choosing, setChoosing] = useState(false);
  if (model.data?.settings === null && !choosing) setChoosing(true);
  const settings = choosing ? null : model.data?.settings;
  const servers = rows.flatMap(({ key, entry }) => (entry?.command ? [{ key, shown: entry.command }] : []));
  const clear = () => dataOf(commands.clearAsk()).catch(announceFailure("end the conversation"));
  const showTurns = () => session && showSession(session);
  useActions("Ask", [
    { label: "Start a new conversation", run: clear, disabled: !session },
    { label: "Show the conversation in Agents", run: showTurns, disabled: !session },
  ]);

  const note = settings && (
    <Button variant="link" data-tooltip="Change the model in Settings" onClick={() => showSettings("model")}>
      {settings.name}
    </Button>
  );
  return (
    <section className="server-detail ask" aria-label="Ask">
      <SectionHead title="Ask" note={note ?? undefined}>
        {session && (
          <>
            <Button icon={ListTree} onClick={showTurns}>
              Show in Agents
            </Button>
            <Button
              once
              icon={Eraser}
              data-tooltip="Forget this conversation, and stop its servers"
              onClick={clear}
            >
              New conversation
            </Button>
          </>
        )}
      </SectionHead>
      {settings ? (
        <SplitPane
          id="servers.ask"
          label="Resize the servers for the model"
          side={<Picker servers={servers} />}
          size="26%"
        >
          <Conversation servers={servers} origin={originOf(settings.endpoint)} />
        </SplitPane>
      ) : (
        !model.isPending && (
          <div className="ask-setup">
            <p className="muted">A model can use your servers’ tools to answer a prompt. Choose one first.</p>
            <ModelForm onReady={() => setChoosing(false)} />
          </div>
        )
      )}
    </section>
  );
}
