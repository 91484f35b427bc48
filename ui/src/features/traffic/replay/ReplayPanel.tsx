import { skipToken, useMutation, useQuery } from "@tanstack/react-query";
import { Play, Square, Undo2 } from "lucide-react";
import { useMemo } from "react";
import {
  type BenchKey,
  type CallDetail,
  commands,
  type Handshake,
  type Judged,
  type ReplayResult,
  type ServerKey,
  type Source,
} from "../../../bindings";
import { Banner } from "../../../components/Banner";
import { Button } from "../../../components/Button";
import { JsonEditor } from "../../../components/json-editor/JsonEditor";
import { Loaded } from "../../../components/Loaded";
import "../../../components/forms/forms.css";
import { Prose } from "../../../components/Prose";
import { SectionHead } from "../../../components/SectionHead";
import { OutcomeView } from "../../../components/workbench/OutcomeView";
import { Questions } from "../../../components/workbench/Questions";
import { StartProblems } from "../../../components/workbench/StartProblems";
import { Waiting } from "../../../components/workbench/Waiting";
import { useActions } from "../../../lib/actions/registry";
import { queryClient } from "../../../lib/data/client";
import { dataOf } from "../../../lib/data/ipc";
import { keys } from "../../../lib/data/keys";
import { useDraft } from "../../../lib/drafts";
import { indent } from "../../../lib/json-text";
import { showServer } from "../../../lib/navigation/links";
import { setParams } from "../../../lib/navigation/location";
import { useProject } from "../../../lib/navigation/scope";
import { parsedExactly } from "../../../lib/schema/exact";
import { asSchema } from "../../../lib/schema/schema";
import { isObjectText } from "../../../lib/schema/values";
import { optionsOf, stopServer, useServerStatus } from "../../../lib/workbench/control";
import { useRuns } from "../../../lib/workbench/queries";
import { updateWorkbench } from "../../../lib/workbench/state";
import { Consent, reveal } from "./Consent";
import { FreshValues } from "./FreshValues";

const MASK = "[REDACTED]";
const RESULT_KEPT_MS = 600_000;

type Sent = Extract<ReplayResult, { is: "sent" }>;

interface ReplayFormProps {
  detail: CallDetail;
  server: BenchKey;
  command: string;
  recorded: Handshake | null;
  /** The tool’s, as its server last listed it. */
  inputSchema: string | null;
  here: string | null;
}

interface Attempt {
  /** The user's consent to this one sending. */
  ticket?: number;
  values?: Record<string, string>;
}

interface VerdictProps {
  judged: Judged;
  /** What the outcome says itself. */
  told: string | null;
  source: Source;
}

/** Says why a replay did not pass, unless its differences or its outcome do. */
function Verdict({ judged: { verdict, reason }, told, source }: VerdictProps) {
  if (!reason || reason === told || verdict === "same") return null;
  if (verdict === "uncompared" && source === "transcript")
    return <Banner tone="info">Not compared: a transcript has only what the model was shown.</Banner>;
  return (
    <Banner tone={verdict === "uncompared" ? "warn" : "error"}>
      <strong>{verdict === "uncompared" ? "Not compared." : "The replay failed."}</strong>{" "}
      {reason.replace(told ?? "", "")}
    </Banner>
  );
}

function ReplayForm({
  detail: { call, arguments: original },
  server,
  command,
  recorded,
  inputSchema,
  here,
}: ReplayFormProps) {
  const unedited = useMemo(() => indent(original ?? "{}"), [original]);
  const [text, setText, revert] = useDraft(`replay ${call.id}`, unedited);
  // Kept apart from the panel, so that it is still there after a look at another screen.
  const sentKey = keys.stored("replayed", call.id);
  const sent = useQuery<Sent | null>({ queryKey: sentKey, queryFn: skipToken, gcTime: RESULT_KEPT_MS }).data;
  const schema = useMemo(
    () => (inputSchema ? asSchema(parsedExactly(inputSchema)) : undefined),
    [inputSchema],
  );
  const { phase, signIn } = useServerStatus(server) ?? {};
  const lastRun = useRuns(server, 1).data?.[0];
  const replay = useMutation({
    async mutationFn({ ticket, values }: Attempt) {
      const options = optionsOf({ name: server.name, project: server.project });
      options.handshake ??= options.era === "auto" ? recorded : null;
      updateWorkbench(server, { missing: [] });
      queryClient.setQueryData(sentKey, null);
      const order = { id: call.id, here, shown: command, arguments: text, options };
      const result = await dataOf(
        commands.replayCall({ ...order, values: values ?? null, ticket: ticket ?? null }),
      );
      if (result.is === "needs_values") updateWorkbench(server, { missing: result.names });
      if (result.is === "sent") queryClient.setQueryData(sentKey, result);
      return result;
    },
    // The command may have changed, and must then be shown.
    onError: () => queryClient.invalidateQueries({ queryKey: keys.stored("replayPlan") }),
    gcTime: 0,
  });
  // A replay goes on when its panel closes.
  const isBusy = replay.isPending || phase?.is === "starting" || phase?.is === "running";
  const isMasked = text.includes(MASK);
  const asks = replay.data?.is === "needs_consent" ? replay.data : null;
  function edit(text: string) {
    setText(text);
    if (asks) replay.reset();
  }
  const ready = isObjectText(text) && !isMasked && !isBusy;
  const send = () => replay.mutate({});
  const cancel = () => stopServer(server);
  useActions("Replay", [
    { label: "Send the replay", keys: ["mod+enter"], hint: "Send", run: send, disabled: !ready || !!asks },
    { label: "Cancel the replay", keys: ["mod+."], hint: "Cancel", run: cancel, disabled: !isBusy },
  ]);

  const isUnstarted = replay.data?.is === "needs_values" || replay.data?.is === "not_running";
  return (
    <>
      <div className="form">
        <JsonEditor label="Arguments" value={text} onChange={edit} schema={schema} rows={6} />
        {isMasked && (
          <p className="field-fault">Scry stored no secret. Put the real value in place of each {MASK}.</p>
        )}
        <p className="field-note">
          Starts the server for this call, as it is set up today: <code>{command}</code>
        </p>
        <div className="form-row">
          <Button
            once
            variant="filled"
            icon={Play}
            chord="mod+enter"
            disabled={!ready || !!asks}
            onClick={send}
          >
            Send
          </Button>
          {!isBusy && !asks && text !== unedited && (
            <Button variant="ghost" icon={Undo2} onClick={revert}>
              Undo the edits
            </Button>
          )}
          {isBusy && (
            <Button icon={Square} chord="mod+." onClick={cancel}>
              Cancel
            </Button>
          )}
        </div>
      </div>
      {asks && (
        <Consent
          disabled={!ready}
          onSend={() => replay.mutate({ ticket: asks.ticket })}
          onDecline={replay.reset}
        >
          <code>{call.tool}</code> is not marked read-only, so calling it again may change something.
        </Consent>
      )}
      {replay.error && (
        <Banner tone="error">
          <Prose text={replay.error.message} />
        </Banner>
      )}
      {(isUnstarted || signIn) && (
        <StartProblems server={server} lastRun={lastRun} onValues={(values) => replay.mutate({ values })} />
      )}
      <Questions server={server} />
      {isBusy && <Waiting server={server} />}
      {sent && (
        <section ref={reveal} className="pane-section" aria-label="Result of the replay">
          <Verdict judged={sent.judged} told={sent.outcome.message} source={call.source} />
          <OutcomeView
            outcome={sent.outcome}
            diffs={{
              ...(sent.arguments.changes.length > 0 && { Arguments: sent.arguments }),
              ...((sent.judged.verdict === "same" || sent.judged.comparison.changes.length > 0) && {
                "Against the original": sent.judged.comparison,
              }),
            }}
          />
          <FreshValues values={sent.fresh} />
        </section>
      )}
    </>
  );
}

function Unstartable({ server, reason }: { server: ServerKey; reason: string | null }) {
  function add() {
    showServer(server);
    setParams("servers", { pane: "add" });
  }
  const none = `No config defines \`${server.name}\` today, and Scry never runs a command from a recording.`;
  return (
    <div className="form">
      <p>
        <Prose text={reason ?? `${none} Add it under that name, then replay the call.`} />
      </p>
      {!reason && server.project === null && (
        <p>If a project’s config has it, choose that project in the top bar.</p>
      )}
      <div className="form-row">
        <Button onClick={add}>Add server</Button>
      </div>
    </div>
  );
}

export function ReplayPanel({ detail }: { detail: CallDetail }) {
  const { id } = detail.call;
  const here = useProject();
  const plan = useQuery({
    queryKey: keys.stored("replayPlan", id, here),
    queryFn: () => dataOf(commands.planReplay(id, here)),
    staleTime: 0,
  });
  return (
    <section className="pane-body call-tool" aria-label="Replay">
      <SectionHead title="Replay" note="as it was, or edited" />
      <Loaded query={plan} what="the server’s entry">
        {({ server, command, unstartable, obstacle, handshake, inputSchema }) =>
          obstacle ? (
            <Banner tone="info">{obstacle.replace(/^c/, "C")}.</Banner>
          ) : command ? (
            <ReplayForm
              detail={detail}
              server={server}
              command={command}
              recorded={handshake}
              inputSchema={inputSchema}
              here={here}
            />
          ) : (
            <Unstartable server={server} reason={unstartable} />
          )
        }
      </Loaded>
    </section>
  );
}
