import { useMemo, useState } from "react";
import { type BenchKey, commands, type Question } from "../../bindings";
import { announceFailure } from "../../lib/announce";
import { copyText } from "../../lib/clipboard";
import { queryClient } from "../../lib/data/client";
import { dataOf } from "../../lib/data/ipc";
import { discardDraft, useDraft } from "../../lib/drafts";
import { parsedExactly } from "../../lib/schema/exact";
import { faultsQuery } from "../../lib/schema/faults";
import { asSchema, asText, defaultsOf, type Schema } from "../../lib/schema/schema";
import { useServerStatus } from "../../lib/workbench/control";
import { idOf } from "../../lib/workbench/state";
import { Button } from "../Button";
import { Labelled } from "../forms/Labelled";
import { SchemaForm } from "../forms/SchemaForm";
import { TextArea } from "../Input";
import { ResultView } from "../payload/ResultView";
import { TextBlock } from "../payload/TextBlock";
import { SectionHead } from "../SectionHead";
import "./Questions.css";

interface AskProps {
  question: Question;
  params: Schema;
  /** Names what has been typed as the answer. */
  draftKey: string;
  /** The result as JSON text, or null to decline. */
  onAnswer: (answer: string | null) => void;
}

function Elicitation({ params, draftKey, onAnswer }: AskProps) {
  const url = params.mode === "url" ? asText(params.url) : undefined;
  const schema = useMemo(() => asSchema(params.requestedSchema), [params]);
  const [value, setValue] = useDraft(draftKey, defaultsOf(schema, true));
  const [tried, setTried] = useState(false);
  async function accept() {
    if (url) return onAnswer('{"action":"accept"}');
    setTried(true);
    const faults = await queryClient.fetchQuery(faultsQuery(schema, value)).catch(() => []);
    if (faults.length === 0) onAnswer(`{"action":"accept","content":${value.trim() || "{}"}}`);
  }
  return (
    <>
      <p className="item-about">{asText(params.message)}</p>
      {url ? (
        <p className="item-about">
          It wants you to visit <code>{url}</code>{" "}
          <Button variant="link" onClick={() => copyText(url, "link")}>
            Copy the link
          </Button>
        </p>
      ) : (
        <SchemaForm
          label="Answer"
          schema={schema}
          value={value}
          onChange={setValue}
          raw={false}
          tried={tried}
        />
      )}
      <div className="call-send form-row">
        <Button once onClick={accept}>
          Accept
        </Button>
        <Button once onClick={() => onAnswer(null)}>
          Decline
        </Button>
        <Button once variant="ghost" onClick={() => onAnswer('{"action":"cancel"}')}>
          Dismiss
        </Button>
      </div>
    </>
  );
}

function Sampling({ question, params, draftKey, onAnswer }: AskProps) {
  const [text, setText] = useDraft(draftKey, "");
  const system = asText(params.systemPrompt);
  const reply = {
    role: "assistant",
    content: { type: "text", text },
    model: "scry-by-hand",
    stopReason: "endTurn",
  };
  return (
    <>
      {system && <TextBlock label="System prompt" text={system} format="plain" />}
      <ResultView json={question.params} />
      <div className="form">
        <Labelled label="Respond as the model">
          {(id) => <TextArea id={id} name="reply" rows={3} value={text} onChange={setText} />}
        </Labelled>
      </div>
      <div className="call-send form-row">
        <Button once onClick={() => onAnswer(JSON.stringify(reply))}>
          Send the response
        </Button>
        <Button once onClick={() => onAnswer(null)}>
          Decline
        </Button>
      </div>
    </>
  );
}

function Ask({ server, question, waiting }: { server: BenchKey; question: Question; waiting: number }) {
  const params = useMemo(() => asSchema(parsedExactly(question.params)), [question.params]);
  const isSampling = question.method === "sampling/createMessage";
  const Form = isSampling ? Sampling : Elicitation;
  const draftKey = `answer ${idOf(server)} ${question.id}`;
  const onAnswer = (answer: string | null) =>
    dataOf(commands.answerQuestion(server, question.id, answer)).then(
      () => discardDraft(draftKey),
      announceFailure("send the answer"),
    );
  return (
    <section className="question" aria-label={isSampling ? "Sampling request" : "Elicitation"}>
      <SectionHead
        title={`${server.name} asks ${isSampling ? "for a model’s response" : "you"}`}
        note={waiting > 0 ? `${waiting} more waiting` : question.method}
      />
      <Form question={question} params={params} draftKey={draftKey} onAnswer={onAnswer} />
    </section>
  );
}

/** The oldest elicitation or sampling request that a server is waiting on, if there is one. */
export function Questions({ server }: { server: BenchKey }) {
  const [first, ...others] = useServerStatus(server)?.questions ?? [];
  return first && <Ask key={first.id} server={server} question={first} waiting={others.length} />;
}
