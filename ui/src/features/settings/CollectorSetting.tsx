import { useMutation, useQuery } from "@tanstack/react-query";
import { Plus, X } from "lucide-react";
import { useEffect, useId } from "react";
import { type CollectorChange, type CollectorState, commands, events } from "../../bindings";
import { Button, IconButton } from "../../components/Button";
import { Checkbox } from "../../components/Checkbox";
import { Labelled } from "../../components/forms/Labelled";
import { Input } from "../../components/Input";
import { Loaded } from "../../components/Loaded";
import { Prose } from "../../components/Prose";
import { Setting } from "../../components/Setting";
import { dataOf } from "../../lib/data/ipc";
import { keys } from "../../lib/data/keys";
import { useDraft } from "../../lib/drafts";
import { countOf } from "../../lib/format/quantities";
import { formatMoment } from "../../lib/format/times";
import "./CollectorSetting.css";

interface Draft {
  endpoint: string;
  payloads: boolean;
  /** An empty value keeps the saved one, which the page never sees. */
  headers: { row: number; name: string; value: string }[];
}

interface Unsaved {
  edits: Partial<Draft>;
  /** The headers that the edited list started from. */
  editedHeaders: string[];
}

function draftOf({ collector }: CollectorState): Draft {
  return {
    endpoint: collector?.endpoint ?? "",
    payloads: collector?.payloads ?? false,
    headers: (collector?.headers ?? []).map((name, row) => ({ row, name, value: "" })),
  };
}

function Delivery({ state }: { state: CollectorState }) {
  const { collector, sentSpans, lastSentAt, waitingCalls, waitingTurns, lastError } = state;
  if (!collector) return <p className="collector-state">Off. No call leaves this machine for a collector.</p>;
  const waiting = [
    waitingCalls > 0 && countOf(waitingCalls, "call"),
    waitingTurns > 0 && countOf(waitingTurns, "turn"),
  ].filter(Boolean);
  return (
    <div className="collector-state" role="status">
      <p>
        On since {formatMoment(collector.since, "minutes")}.{" "}
        {lastSentAt
          ? `Sent ${countOf(sentSpans, "span")}, last at ${formatMoment(lastSentAt)}.`
          : "Nothing sent yet."}
        {waiting.length > 0 && ` ${waiting.join(" and ")} waiting.`}
      </p>
      {lastError && (
        <p className="field-fault small">
          Not sending: <Prose text={lastError} />. Scry keeps what is waiting, and tries again.
        </p>
      )}
      {state.rejectedSpans > 0 && (
        <p className="field-fault small">
          Dropped {countOf(state.rejectedSpans, "span")}: {state.rejection}
        </p>
      )}
    </div>
  );
}

interface HeadersProps {
  headers: Draft["headers"];
  saved: string[];
  onChange: (headers: Draft["headers"]) => void;
}

function Headers({ headers, saved, onChange }: HeadersProps) {
  const edit = (row: number, change: { name?: string; value?: string }) =>
    onChange(headers.map((header) => (header.row === row ? { ...header, ...change } : header)));
  const add = () => onChange([...headers, { row: (headers.at(-1)?.row ?? 0) + 1, name: "", value: "" }]);
  return (
    <>
      {headers.map(({ row, name, value }) => (
        <div key={row} className="collector-header">
          <Input
            mono
            aria-label="Header name"
            placeholder="Authorization"
            value={name}
            onChange={(name) => edit(row, { name })}
          />
          <Input
            mono
            aria-label="Header value"
            type="password"
            placeholder={saved.includes(name) ? "••••••••" : "Bearer …"}
            value={value}
            onChange={(value) => edit(row, { value })}
          />
          <IconButton
            once
            icon={X}
            label="Remove the header"
            onClick={() => onChange(headers.filter((header) => header.row !== row))}
          />
        </div>
      ))}
      <Button variant="link" icon={Plus} onClick={add}>
        Add a header
      </Button>
    </>
  );
}

function Form({ state, reread }: { state: CollectorState; reread: () => Promise<unknown> }) {
  const [{ edits, editedHeaders }, setUnsaved, discard] = useDraft<Unsaved>("collector", {
    edits: {},
    editedHeaders: [],
  });
  const shown = state.collector && { ...state.collector, ...(edits.headers && { headers: editedHeaders }) };
  const payloadsId = useId();
  const [saved, on] = [draftOf(state), state.collector !== null];
  const draft = { ...saved, ...edits };
  const changed = JSON.stringify(draft) !== JSON.stringify(saved);
  // The state is read again after a failure too, since calls may be leaving all the same.
  const saving = useMutation({
    mutationFn: (change: CollectorChange | null) =>
      dataOf(commands.setCollector(shown, change)).finally(reread),
    onSuccess: discard,
  });
  const sending = useMutation({ mutationFn: () => dataOf(commands.sendToCollector()).finally(reread) });
  const busy = saving.isPending || sending.isPending;
  const edit = (change: Partial<Draft>) => {
    saving.reset();
    setUnsaved({
      edits: { ...edits, ...change },
      editedHeaders: edits.headers ? editedHeaders : (state.collector?.headers ?? []),
    });
  };
  const headers = draft.headers
    .map(({ name, value }) => ({ name: name.trim(), value: value.trim() }))
    .filter(({ name, value }) => name || value);
  const canSave = changed && draft.endpoint.trim() !== "" && !busy;

  return (
    <form
      className="collector"
      onSubmit={(event) => {
        event.preventDefault();
        if (canSave) saving.mutate({ ...draft, headers, attributes: null });
      }}
    >
      <Labelled label="OTLP/HTTP address">
        {(id) => (
          <Input
            mono
            id={id}
            name="collector"
            placeholder="e.g. http://localhost:4318"
            value={draft.endpoint}
            onChange={(endpoint) => edit({ endpoint })}
          />
        )}
      </Labelled>
      <Headers
        headers={draft.headers}
        saved={state.collector?.headers ?? []}
        onChange={(headers) => edit({ headers })}
      />
      <div className="form-row">
        <Checkbox id={payloadsId} checked={draft.payloads} onChange={(payloads) => edit({ payloads })} />
        <label htmlFor={payloadsId}>Send arguments, results and error messages too</label>
      </div>
      {saving.error && (
        <p className="field-fault" role="alert">
          Not saved: <Prose text={saving.error.message} />
        </p>
      )}
      {on && sending.error && (
        <p className="field-fault" role="alert">
          Not sent: <Prose text={sending.error.message} />
        </p>
      )}
      <div className="form-row">
        <Button type="submit" disabled={!canSave}>
          {on ? "Save changes" : "Start sending"}
        </Button>
        {on && (
          <>
            <Button
              disabled={busy || state.waitingCalls + state.waitingTurns === 0}
              onClick={() => sending.mutate()}
            >
              Send now
            </Button>
            <Button
              once
              disabled={busy}
              data-tooltip="Forgets the address, the headers and what is waiting"
              onClick={() => saving.mutate(null)}
            >
              Stop sending
            </Button>
          </>
        )}
      </div>
      <Delivery state={state} />
    </form>
  );
}

export function CollectorSetting() {
  const query = useQuery({
    queryKey: keys.settings("collector"),
    queryFn: () => dataOf(commands.collectorState()),
  });
  const { refetch } = query;
  useEffect(() => {
    const listening = events.collectorChanged.listen(() => void refetch());
    return () => void listening.then((stop) => stop());
  }, [refetch]);

  return (
    <Setting
      title="Collector"
      about="Sends each new call to your team’s OpenTelemetry collector as a span, also while the app is closed."
    >
      <Loaded query={query} what="the collector’s state" height={160}>
        {(state) => <Form state={state} reread={() => refetch()} />}
      </Loaded>
    </Setting>
  );
}
