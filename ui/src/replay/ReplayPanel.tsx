import { useMutation, useQuery } from "@tanstack/react-query";
import { Play, Square } from "lucide-react";
import { useState } from "react";
import { useActions } from "../actions/registry";
import { type CallDetail, commands, type Handshake, type ServerKey } from "../bindings";
import { Banner } from "../components/Banner";
import { Button } from "../components/Button";
import { ErrorState, LoadingState } from "../components/EmptyState";
import { Prose } from "../components/Prose";
import { SectionHead } from "../components/SectionHead";
import { dataOf } from "../data/ipc";
import { Labelled, TextInput } from "../forms/TextInput";
import { isObjectText } from "../forms/values";
import { indent } from "../payload/json-text";
import { startServer, stopServer, useBench } from "../servers/bench";
import { showServer, useServersView } from "../servers/desk";
import { listingQuery, useRuns } from "../servers/queries";
import { StartProblems } from "../servers/StartProblems";
import { Questions } from "../servers/workbench/Questions";
import { Waiting } from "../servers/workbench/ResultPanel";
import { OutcomeView } from "./OutcomeView";

const MASK = "[REDACTED]";

interface ReplayFormProps {
  detail: CallDetail;
  server: ServerKey;
  command: string;
  recorded: Handshake | null;
}

function ReplayForm({ detail: { call, arguments: original }, server, command, recorded }: ReplayFormProps) {
  const [text, setText] = useState(() => indent(original ?? "{}"));
  const [consented, setConsented] = useState(false);
  const bench = useBench(server);
  const lastRun = useRuns(server, 1).data?.[0];
  const isRunning = bench?.phase.is === "running";
  const replay = useMutation({
    async mutationFn({
      consent = consented,
      values,
    }: {
      consent?: boolean;
      values?: Record<string, string>;
    }) {
      setConsented(consent);
      if (!isRunning && !(await startServer(server, command, { values, recorded }))) return null;
      return dataOf(commands.replayCall(call.id, server, text, consent));
    },
    gcTime: 0,
  });
  const fault =
    (!isObjectText(text) && "This is not a JSON object.") ||
    (text.includes(MASK) && `Scry stored no secret. Put the real value in place of each ${MASK}.`);
  const asks = replay.data?.is === "needs_consent";
  const ready = !fault && !replay.isPending;
  const send = () => replay.mutate({});
  const cancel = () => (isRunning ? void commands.cancelCall(server) : stopServer(server));
  useActions("Replay", [
    { label: "Send the replay", keys: ["mod+enter"], hint: "Send", run: send, disabled: !ready || asks },
    { label: "Cancel the replay", keys: ["mod+."], hint: "Cancel", run: cancel, disabled: !replay.isPending },
  ]);

  const sent = replay.data?.is === "sent" ? replay.data : null;
  return (
    <>
      <div className="form">
        <Labelled label="Arguments" fault={fault}>
          {(id) => <TextInput id={id} name="arguments" value={text} onChange={setText} />}
        </Labelled>
        <p className="field-note">
          {isRunning
            ? "Goes to the server that runs on the workbench: "
            : "Starts the server as it is set up today: "}
          <code>{isRunning ? bench.command : command}</code>
        </p>
        <div className="form-row">
          <Button variant="filled" icon={Play} chord="mod+enter" disabled={!ready || asks} onClick={send}>
            Send
          </Button>
          {replay.isPending && (
            <Button icon={Square} chord="mod+." onClick={cancel}>
              Cancel
            </Button>
          )}
        </div>
      </div>
      {asks && (
        <Banner tone="warn">
          <p>
            <code>{call.tool}</code> is not marked read-only, so calling it again may change something.
          </p>
          <div className="form-row replay-consent">
            <Button disabled={!ready} onClick={() => replay.mutate({ consent: true })}>
              Send anyway
            </Button>
            <Button variant="ghost" onClick={replay.reset}>
              Don’t send
            </Button>
          </div>
        </Banner>
      )}
      {replay.error && (
        <Banner tone="error">
          <Prose text={replay.error.message} />
        </Banner>
      )}
      {replay.data === null && (
        <StartProblems server={server} lastRun={lastRun} onValues={(values) => replay.mutate({ values })} />
      )}
      <Questions server={server} />
      {replay.isPending && <Waiting server={server} />}
      {sent && (
        <section className="pane-section" aria-label="Result of the replay">
          <OutcomeView
            outcome={sent.outcome}
            diffs={{
              ...(sent.diff.arguments.changes.length > 0 && { Arguments: sent.diff.arguments }),
              "Against the original": sent.diff.answer,
            }}
          />
        </section>
      )}
    </>
  );
}

function Unstartable({ server, reason }: { server: ServerKey; reason: string | null | undefined }) {
  function add() {
    showServer(server);
    useServersView.setState({ adding: true });
  }
  const none = `No config defines \`${server.name}\` today, and Scry never runs a command from a recording.`;
  return (
    <div className="form">
      <p>
        <Prose text={reason ?? `${none} Add it under that name, then replay the call.`} />
      </p>
      <div className="form-row">
        <Button onClick={add}>Add server</Button>
      </div>
    </div>
  );
}

export function ReplayPanel({ detail }: { detail: CallDetail }) {
  const { id, server: name, project } = detail.call;
  const listing = useQuery(listingQuery(project));
  const plan = useQuery({ queryKey: ["replayPlan", id], queryFn: () => dataOf(commands.planReplay(id)) });
  const error = listing.error ?? plan.error;
  if (error) return <ErrorState title="Could not prepare the replay" error={error} />;
  if (!listing.data || !plan.data) return <LoadingState>Finding the server…</LoadingState>;

  // The same name in another project may be another server, unless the user added it by hand.
  const named = listing.data.servers.filter(({ key }) => key.name === name);
  const entry = named.find(({ key }) => key.project === project) ?? named.find(({ config }) => !config);
  const { obstacle, handshake } = plan.data;
  return (
    <section className="pane-body call-tool" aria-label="Replay">
      <SectionHead title="Replay" note="as it was, or edited" />
      {obstacle ? (
        <Banner tone="info">{obstacle.replace(/^c/, "C")}.</Banner>
      ) : entry?.command ? (
        <ReplayForm detail={detail} server={entry.key} command={entry.command} recorded={handshake} />
      ) : (
        <Unstartable server={{ name, project }} reason={entry?.obstacle} />
      )}
    </section>
  );
}
