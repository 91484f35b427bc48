import { useQuery } from "@tanstack/react-query";
import { ChevronDown } from "lucide-react";
import { useId } from "react";
import { commands, type Era, type Greeting, type Handshake } from "../../bindings";
import { Button } from "../../components/Button";
import { Checkbox } from "../../components/Checkbox";
import { Labelled } from "../../components/forms/Labelled";
import { TextArea } from "../../components/Input";
import { Menu, MenuItem } from "../../components/Menu";
import { Facts } from "../../components/Pane";
import { formatOf } from "../../components/payload/blocks";
import { TextBlock } from "../../components/payload/TextBlock";
import { SectionHead } from "../../components/SectionHead";
import { Segmented } from "../../components/Segmented";
import { dataOf } from "../../lib/data/ipc";
import { keys } from "../../lib/data/keys";
import { isObjectText } from "../../lib/schema/values";
import { useServerStatus } from "../../lib/workbench/control";
import { type Settings, timeoutOf, updateWorkbench, useWorkbench } from "../../lib/workbench/state";
import type { ServerTabProps } from "./tabs";

const ERAS: { value: Era; label: string; title: string }[] = [
  { value: "auto", label: "Auto", title: "Tries server/discover, then initialize" },
  { value: "modern", label: "Modern", title: "Revision 2026-07-28" },
  { value: "legacy", label: "Legacy", title: "The revisions with initialize" },
];

const describe = (handshake: Handshake | null) =>
  handshake ? `${handshake.client} · ${handshake.protocolVersion}` : "Scry’s own";

interface FormProps {
  settings: Settings;
  change: (change: Partial<Settings>) => void;
}

function Opening({ settings, change }: FormProps) {
  const recorded = useQuery({
    queryKey: keys.summaries("handshakes"),
    queryFn: () => dataOf(commands.listHandshakes()),
  });
  const note = recorded.data?.length
    ? "Use the revision and capabilities of a recorded client, to see what it sees."
    : "Once a client has been recorded, its revision and capabilities can be used here.";
  return (
    <div className="form">
      <Labelled label="Handshake" note={recorded.error?.message ?? note}>
        {(id) => (
          <Menu
            trigger={
              <Button id={id} name="handshake">
                {describe(settings.handshake)}
                <ChevronDown />
              </Button>
            }
          >
            {[null, ...(recorded.data ?? [])].map((handshake, at) => (
              <MenuItem
                key={at}
                checked={describe(handshake) === describe(settings.handshake)}
                onSelect={() => change({ handshake })}
              >
                {describe(handshake)}
              </MenuItem>
            ))}
          </Menu>
        )}
      </Labelled>
      {!settings.handshake && (
        <Labelled label="Protocol era">
          {() => (
            <Segmented
              label="Protocol era"
              value={settings.era}
              options={ERAS}
              onChange={(era) => change({ era })}
            />
          )}
        </Labelled>
      )}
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
        note="Progress starts it again, and it waits while you answer a question."
        fault={!timeoutOf(settings) && "Give a whole number. Until then it is 60."}
      >
        {(id) => (
          <TextArea
            id={id}
            name="timeout"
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

function Said({ greeting }: { greeting: Greeting }) {
  const { server, protocolVersion, modern, instructions, capabilities } = greeting;
  return (
    <>
      <Facts
        title="The server’s answer"
        rows={{ Server: server, Protocol: `${protocolVersion}, the ${modern ? "modern" : "legacy"} era` }}
      />
      <TextBlock label="Capabilities" text={capabilities} format="json" />
      {instructions && <TextBlock label="Instructions" text={instructions} format={formatOf(instructions)} />}
    </>
  );
}

export function ConnectionTab({ server, project }: ServerTabProps) {
  const key = { name: server, project };
  const { settings } = useWorkbench(key);
  const phase = useServerStatus(key)?.phase;
  const change = (change: Partial<Settings>) =>
    updateWorkbench(key, { settings: { ...settings, ...change } });
  return (
    <div className="halves">
      <div>
        <SectionHead title="Opening" note="from the next start" />
        <Opening settings={settings} change={change} />
        <SectionHead title="Each call" />
        <EachCall settings={settings} change={change} />
      </div>
      <div>
        {phase?.is === "running" ? (
          <Said greeting={phase.greeting} />
        ) : (
          <p className="pane-note">Start the server to see its revision, capabilities and instructions.</p>
        )}
      </div>
    </div>
  );
}
