import { FolderOpen } from "lucide-react";
import type { ReactNode } from "react";
import { commands } from "../../bindings";
import { Button } from "../../components/Button";
import { FilterBar } from "../../components/filter/FilterBar";
import { Input, TextArea } from "../../components/Input";
import { Segmented } from "../../components/Segmented";
import { Select } from "../../components/Select";
import { ServerName, useServerColour } from "../../components/ServerName";
import { announceFailure } from "../../lib/announce";
import { dataOf } from "../../lib/data/ipc";
import { ACTIONS, type ActionKind, isFault } from "../../lib/rules/actions";
import { useRuleDrafts } from "../../lib/rules/drafts";
import type { RuleFields } from "../../lib/rules/fields";
import { useServerNames, useToolNames } from "./queries";

export const WHEN_KEY = "rule filter";

const KINDS = Object.entries(ACTIONS).map(([kind, { word }]) => ({ value: kind as ActionKind, label: word }));

const SPANS = [
  { value: 60_000, label: "1 minute" },
  { value: 300_000, label: "5 minutes" },
  { value: 900_000, label: "15 minutes" },
  { value: 3_600_000, label: "1 hour" },
  { value: 14_400_000, label: "4 hours" },
  { value: 86_400_000, label: "1 day" },
];

const EXAMPLES: Partial<Record<ActionKind, string>> = {
  note: "Give paths relative to the repository’s root.",
  hint: "List the tables first, then use an exact name.",
  fail: "The service is unavailable. Try again later.",
};

/** The keys that are known when each action applies. The preview says why any other is refused. */
function usableKeys(kind: ActionKind): RegExp {
  if (kind === "note") return /^-?(tool|client):/;
  if (kind === "hide" || kind === "fail") return /^-?(tool|client|arg|after)\b/;
  return /^-?(tool|client|arg|after|status|error|duration|size|tokens|body)\b/;
}

const change = (part: Partial<RuleFields>) =>
  useRuleDrafts.setState(({ fields }) => ({ fields: { ...fields, ...part } }));

/** Each control names itself, since several are not ones that a label can point to. */
function Row({ label, children }: { label: string; children: ReactNode }) {
  return (
    <>
      <span aria-hidden>{label}</span>
      <div>{children}</div>
    </>
  );
}

/** A name that a link or a copied rule brought is offered too. */
const including = (names: string[], name: string | null) =>
  name === null || names.includes(name) ? names : [name, ...names];

function Subject({ fields: { kind, server, tool } }: { fields: RuleFields }) {
  const colourOf = useServerColour();
  const servers = including(useServerNames(), server);
  const tools = including(useToolNames(server), tool);
  return (
    <Row label="For">
      <Select
        label="Server"
        placeholder={servers.length > 0 ? "Choose a server" : "No servers yet: see Setup"}
        disabled={servers.length === 0}
        value={server}
        options={servers.map((name) => ({
          value: name,
          label: <ServerName name={name} colour={colourOf(name)} />,
        }))}
        onChange={(server) => change({ server, tool: null, advice: null })}
      />
      {kind !== "keep-alive" && (
        <Select
          label="Tool"
          disabled={server === null}
          value={tool}
          options={[
            { value: null, label: "Every tool" },
            ...tools.map((name) => ({ value: name, label: <code>{name}</code> })),
          ]}
          onChange={(tool) => change({ tool, advice: null })}
        />
      )}
    </Row>
  );
}

function Watch({ watch }: { watch: string }) {
  function addFolder() {
    dataOf(commands.chooseFolder("Watch a folder")).then(
      (folder) => folder && change({ watch: `${watch.trim()}\n${folder}`.trim() }),
      announceFailure("choose a folder"),
    );
  }
  return (
    <Row label="Watch">
      <TextArea
        aria-label="Paths to watch"
        placeholder="Optional: full paths, one a line"
        value={watch}
        onChange={(watch) => change({ watch })}
      />
      <Button icon={FolderOpen} onClick={addFolder}>
        Add folder…
      </Button>
    </Row>
  );
}

export function Fields({ fields }: { fields: RuleFields }) {
  const { kind, when, text, tokens, seconds, forMs, watch } = fields;
  return (
    <div className="rule-fields">
      <Row label="Action">
        <Segmented
          label="Action"
          value={kind}
          options={KINDS}
          onChange={(kind) => change({ kind, advice: null })}
        />
      </Row>
      <p className="muted">{ACTIONS[kind].about}</p>
      <Subject fields={fields} />
      {kind === "keep-alive" ? (
        <Watch watch={watch} />
      ) : (
        <Row label="When">
          <FilterBar
            label="Only for calls that match"
            placeholder={
              kind === "note" ? "Optional: tool: or client:" : "Optional: arg.NAME:, client: or after:"
            }
            offers={(text) => usableKeys(kind).test(text)}
            draftKey={WHEN_KEY}
            value={when}
            onChange={(when) => change({ when })}
          />
        </Row>
      )}
      {kind in EXAMPLES && (
        <Row label="Text">
          <TextArea
            aria-label="Text"
            mono={false}
            placeholder={EXAMPLES[kind]}
            value={text}
            onChange={(text) => change({ text })}
          />
        </Row>
      )}
      {kind === "cap" && (
        <Row label="At">
          <Input
            aria-label="Tokens"
            className="number"
            value={tokens}
            onChange={(tokens) => change({ tokens })}
          />
          tokens, estimated
        </Row>
      )}
      {kind === "delay" && (
        <Row label="By">
          <Input
            aria-label="Seconds"
            className="number"
            value={seconds}
            onChange={(seconds) => change({ seconds })}
          />
          seconds
        </Row>
      )}
      {isFault(kind) && (
        <Row label="Ends after">
          <Select label="Ends after" value={forMs} options={SPANS} onChange={(forMs) => change({ forMs })} />
        </Row>
      )}
    </div>
  );
}
