import { useQuery } from "@tanstack/react-query";
import { useId } from "react";
import { commands, type Era, type Greeting, type Handshake } from "../../bindings";
import { Checkbox } from "../../components/Checkbox";
import { Labelled } from "../../components/forms/Labelled";
import { Input, TextArea } from "../../components/Input";
import { Facts } from "../../components/Pane";
import { formatOf } from "../../components/payload/blocks";
import { TextBlock } from "../../components/payload/TextBlock";
import { SectionHead } from "../../components/SectionHead";
import { type Option, Select } from "../../components/Select";
import { dataOf } from "../../lib/data/ipc";
import { keys } from "../../lib/data/keys";
import { isObjectText } from "../../lib/schema/values";
import { useServerStatus } from "../../lib/workbench/control";
import { type Settings, timeoutOf, updateWorkbench, useWorkbench } from "../../lib/workbench/state";
import { Halves } from "./Halves";
import type { ServerTabProps } from "./tabs";

const VERSIONS: Option<Era | null>[] = [
  { value: "auto", label: "Whichever the server has", note: "server/discover, then initialize" },
  { value: "modern", label: "2026-07-28", note: "server/discover" },
  { value: "legacy", label: "2025-11-25 or earlier", note: "initialize" },
];

const describe = (handshake: Handshake | null) =>
  handshake ? `${handshake.client} · ${handshake.protocolVersion}` : "Scry";

interface FormProps {
  settings: Settings;
  change: (change: Partial<Settings>) => void;
}

function Initialization({ settings, change }: FormProps) {
  const recorded = useQuery({
    queryKey: keys.summaries("handshakes"),
    queryFn: () => dataOf(commands.listHandshakes()),
  });
  const { handshake } = settings;
  const others = (recorded.data ?? []).filter((other) => describe(other) !== describe(handshake));
  const handshakes = [
    null,
    ...[...others, ...(handshake ? [handshake] : [])].sort((a, b) => describe(a).localeCompare(describe(b))),
  ];
  return (
    <div className="form">
      <Labelled
        label="Initialize as"
        note="A recorded client’s protocol version and capabilities, to see what it sees."
        fault={recorded.error?.message}
      >
        {(id) => (
          <Select
            id={id}
            name="handshake"
            label="Initialize as"
            value={handshake}
            options={handshakes.map((value) => ({ value, label: describe(value) }))}
            onChange={(handshake) => change({ handshake })}
          />
        )}
      </Labelled>
      <Labelled label="Protocol version">
        {(id) => (
          <Select
            id={id}
            label="Protocol version"
            disabled={handshake !== null}
            placeholder={handshake?.protocolVersion}
            value={handshake ? null : settings.era}
            options={VERSIONS}
            onChange={(era) => era && change({ era })}
          />
        )}
      </Labelled>
      <Labelled label="Roots" note="Folders or URIs that the server may work in, one on each line.">
        {(id) => (
          <TextArea
            id={id}
            name="roots"
            rows={2}
            value={settings.roots}
            onChange={(roots) => change({ roots })}
          />
        )}
      </Labelled>
    </div>
  );
}

function EachCall({ settings, change }: FormProps) {
  const revealId = useId();
  return (
    <div className="form">
      <Labelled
        label="Timeout in seconds"
        note="Progress starts it again, and it waits while you answer an elicitation."
        fault={!timeoutOf(settings) && "Give a whole number. Until then it is 60."}
      >
        {(id) => (
          <Input
            mono
            id={id}
            name="timeout"
            inputMode="numeric"
            value={settings.timeout}
            onChange={(timeout) => change({ timeout })}
          />
        )}
      </Labelled>
      <Labelled label="_meta" fault={!isObjectText(settings.meta) && "This is not a JSON object."}>
        {(id) => (
          <TextArea
            id={id}
            name="meta"
            rows={2}
            placeholder='{"traceparent": "…"}'
            value={settings.meta}
            onChange={(meta) => change({ meta })}
          />
        )}
      </Labelled>
      <div className="form-row">
        <Checkbox id={revealId} checked={settings.reveal} onChange={(reveal) => change({ reveal })} />
        <label htmlFor={revealId}>Show secrets in results. The record stays redacted.</label>
      </div>
    </div>
  );
}

function Response({ greeting }: { greeting: Greeting }) {
  const { server, protocolVersion, instructions, capabilities } = greeting;
  return (
    <>
      <Facts title="The server’s response" rows={{ Server: server, Protocol: protocolVersion }} />
      <TextBlock label="Capabilities" text={capabilities} format="json" />
      {instructions && <TextBlock label="Instructions" text={instructions} format={formatOf(instructions)} />}
    </>
  );
}

export function OptionsTab({ server, project }: ServerTabProps) {
  const key = { name: server, project };
  const { settings } = useWorkbench(key);
  const phase = useServerStatus(key)?.phase;
  const change = (change: Partial<Settings>) =>
    updateWorkbench(key, { settings: { ...settings, ...change } });
  return (
    <Halves id="servers.options" label="Resize the options">
      <div>
        <SectionHead title="Initialization" note="from the next start" />
        <Initialization settings={settings} change={change} />
        <SectionHead title="Each call" />
        <EachCall settings={settings} change={change} />
      </div>
      <div>
        {phase?.is === "running" ? (
          <Response greeting={phase.greeting} />
        ) : (
          <p className="pane-note">
            Start the server to see its protocol version, capabilities and instructions.
          </p>
        )}
      </div>
    </Halves>
  );
}
