import { Play, Square } from "lucide-react";
import { useMemo, useRef, useState } from "react";
import { useActions } from "../../actions/registry";
import type { Item, ItemKind, ServerKey } from "../../bindings";
import { Banner } from "../../components/Banner";
import { Button } from "../../components/Button";
import { Segmented } from "../../components/Segmented";
import { queryClient } from "../../data/client";
import { shownValue } from "../../forms/draft";
import { faultsQuery, SchemaForm } from "../../forms/SchemaForm";
import { isObjectText } from "../../forms/values";
import { TextBlock } from "../../payload/TextBlock";
import { cancelCall, sendCall } from "../bench";
import { deskOf, slotOf, updateDesk, useDesk } from "../desk";
import { KINDS, schemaOf } from "./kinds";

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
  const { drafts, calling, unrepeated } = useDesk(server);
  const [view, setView] = useState<(typeof VIEWS)[number]["value"]>("form");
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
  const cancel = () => cancelCall(server);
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
      run: () => body.current?.querySelector("textarea")?.focus(),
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
        <h3 className="mono truncate" title={item.id}>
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
            <div className="form-row replay-consent">
              <Button once onClick={() => sendCall(server, kind, item, { compare: true })}>
                Send anyway
              </Button>
              <Button variant="ghost" onClick={() => updateDesk(server, { unrepeated: null })}>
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
              updateDesk(server, { drafts: { ...deskOf(server).drafts, [slot]: { text, schema } } })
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
            <Button icon={Square} chord="mod+." onClick={cancel}>
              Cancel
            </Button>
          )}
        </div>
      </div>
    </section>
  );
}
