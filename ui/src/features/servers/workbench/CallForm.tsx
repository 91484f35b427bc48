import { Play, Square } from "lucide-react";
import { useMemo, useRef, useState } from "react";
import { commands, type Item, type ItemKind, type ServerKey } from "../../../bindings";
import { Banner } from "../../../components/Banner";
import { Button } from "../../../components/Button";
import { SchemaForm } from "../../../components/forms/SchemaForm";
import { TextBlock } from "../../../components/payload/TextBlock";
import { Segmented } from "../../../components/Segmented";
import { useActions } from "../../../lib/actions/registry";
import { queryClient } from "../../../lib/data/client";
import { useLayout } from "../../../lib/layout";
import { oneOf } from "../../../lib/params";
import { shownValue } from "../../../lib/schema/draft";
import { faultsQuery } from "../../../lib/schema/faults";
import { isObjectText } from "../../../lib/schema/values";
import { sendCall } from "../../../lib/workbench/control";
import { KINDS, schemaOf } from "../../../lib/workbench/kinds";
import { slotOf, updateWorkbench, useWorkbench, workbenchOf } from "../../../lib/workbench/state";

const VIEWS = [
  { value: "form", label: "Form" },
  { value: "json", label: "JSON" },
  { value: "definition", label: "Definition" },
] as const;

interface CallFormProps {
  server: ServerKey;
  kind: ItemKind;
  item: Item;
  isRunning: boolean;
}

export function CallForm({ server, kind, item, isRunning }: CallFormProps) {
  const slot = slotOf(kind, item.id);
  const { drafts, calling, unrepeated } = useWorkbench(server);
  const [view, setView] = useLayout("servers.arguments", oneOf("form", "json", "definition"));
  // The text that validation last stopped. Sending it unchanged is a test of bad input.
  const [stopped, setStopped] = useState<string>();
  const body = useRef<HTMLDivElement>(null);
  const schema = useMemo(() => schemaOf(kind, item), [kind, item]);
  const value = shownValue(drafts[slot], schema);
  const insists = stopped === value && isObjectText(value);
  const { verb, noun } = KINDS[kind];

  async function send() {
    const faults =
      schema && !insists ? await queryClient.fetchQuery(faultsQuery(schema, value)).catch(() => []) : [];
    if (faults.length > 0) return setStopped(value);
    await sendCall(server, kind, item);
  }
  const cancel = () => void commands.cancelCall(server);
  useActions("Workbench", [
    {
      label: `${verb} the ${noun}`,
      keys: ["mod+enter"],
      hint: verb,
      run: send,
      disabled: !isRunning || !!calling,
    },
    { label: "Cancel the call", keys: ["mod+."], hint: "Cancel", run: cancel, disabled: !calling },
    {
      label: "Edit the arguments",
      keys: ["e"],
      hint: "Edit",
      run: () =>
        body.current
          ?.querySelector<HTMLElement>(".form :is(textarea, [contenteditable=true], button)")
          ?.focus(),
    },
    {
      label: "Switch between form and JSON",
      keys: ["m"],
      run: () => setView(view === "json" ? "form" : "json"),
    },
  ]);

  return (
    <section className="call-form" aria-label="Request">
      <header className="half-head">
        <h3 className="mono truncate" data-tooltip={item.id}>
          {item.id}
        </h3>
        {kind === "tool" && item.readOnly && <span className="tag">read-only</span>}
      </header>
      <div ref={body} className="half-body">
        {unrepeated === slot && isRunning && (
          <Banner tone="warn">
            <p>
              The server has restarted. <code>{item.id}</code> is not marked read-only, so calling it again
              may change something.
            </p>
            <div className="form-row">
              <Button once onClick={() => sendCall(server, kind, item, { compare: true })}>
                Send anyway
              </Button>
              <Button variant="ghost" onClick={() => updateWorkbench(server, { unrepeated: null })}>
                Don’t send
              </Button>
            </div>
          </Banner>
        )}
        {item.description && <p className="item-about">{item.description}</p>}
        <div className="call-views">
          <Segmented compact label="Show as" value={view} options={VIEWS} onChange={setView} />
        </div>
        {view === "definition" && (
          <TextBlock label="As the server lists it" text={item.definition} format="json" />
        )}
        {view !== "definition" && !schema && <p className="item-about muted">There is nothing to fill in.</p>}
        {view !== "definition" && schema && (
          <SchemaForm
            label="Arguments"
            schema={schema}
            value={value}
            raw={view === "json"}
            tried={stopped !== undefined}
            onChange={(text) =>
              updateWorkbench(server, { drafts: { ...workbenchOf(server).drafts, [slot]: { text, schema } } })
            }
          />
        )}
        <div className="call-send form-row">
          <Button
            once
            variant="filled"
            icon={Play}
            chord="mod+enter"
            disabled={!isRunning || !!calling}
            onClick={send}
          >
            {insists ? `${verb} anyway` : verb}
          </Button>
          {calling && (
            <Button once icon={Square} chord="mod+." onClick={cancel}>
              Cancel
            </Button>
          )}
        </div>
      </div>
    </section>
  );
}
