import { CircleAlert, CircleCheck, Lock } from "lucide-react";
import { Fragment, useId, useRef } from "react";
import type { ConfigChange, FilePlan, ServerRow, ServerState } from "../../bindings";
import { Button } from "../../components/Button";
import { Checkbox } from "../../components/Checkbox";
import { useActions } from "../../lib/actions/registry";
import { baseName, shortenHome } from "../../lib/format/paths";
import { visible } from "../../lib/format/visible";
import { isPlain, keyOf } from "./choices";
import type { Setup } from "./useSetup";
import "./ConfigList.css";

interface Chip {
  label: string;
  warns?: true;
}

const STATES: Record<ServerState, Chip | null> = {
  unwrapped: null,
  wrapped: { label: "Wrapped" },
  private: { label: "Wrapped for you" },
  misdirected: { label: "Wrong path", warns: true },
  stale: { label: "Stale", warns: true },
  orphaned: { label: "Stale", warns: true },
  unapproved: { label: "Not approved" },
  disabled: { label: "Disabled" },
  shadowed: { label: "Shadowed" },
  remote: { label: "Remote" },
  invalid: { label: "Invalid", warns: true },
};

const CHANGES: Record<ConfigChange["kind"], Chip> = {
  new: { label: "New" },
  overwritten: { label: "Overwritten", warns: true },
};

const EITHER = new Intl.ListFormat("en-GB", { type: "disjunction" });

interface ListProps {
  setup: Setup;
  changes: ConfigChange[];
  home: string | null;
}

export function ConfigList(props: ListProps) {
  const { setup } = props;
  const missing = setup.query.data?.missing ?? [];
  const list = useRef<HTMLDivElement>(null);
  const move = (by: 1 | -1) => {
    const boxes = [...(list.current?.querySelectorAll<HTMLElement>("[role=checkbox]:enabled") ?? [])];
    const at = boxes.findIndex((box) => box.matches(":focus"));
    boxes[at < 0 ? 0 : at + by]?.focus();
  };
  const disabled = !setup.plans.some((plan) => plan.preview?.servers.some((row) => row.offer));
  useActions("Servers", [
    { keys: ["up", "k"], hint: "Move", run: () => move(-1), disabled },
    { keys: ["down", "j"], hint: "Move", run: () => move(1), disabled },
    { keys: ["space"], hint: "Select", disabled },
  ]);

  return (
    <div className="config-list" ref={list}>
      {setup.plans
        .filter((plan) => plan.problem?.code !== "not_found")
        .map((plan) => (
          <Config key={keyOf(plan.request)} plan={plan} {...props} />
        ))}
      {missing.length > 0 && (
        <p className="config-missing small muted">No servers found for {EITHER.format(missing)}.</p>
      )}
    </div>
  );
}

/** A project's file from the project's own folder on, and any other from the home directory. */
function shortPath({ request: { file }, preview }: FilePlan, home: string | null): string {
  if (preview?.scope !== "project") return shortenHome(file, home);
  const parts = file.split(/[\\/]/);
  return parts.slice(/^(\.|mcp-servers$)/.test(parts.at(-2) ?? "") ? -3 : -2).join("/");
}

function Config({ plan, setup, changes, home }: ListProps & { plan: FilePlan }) {
  const id = useId();
  const { request, preview, problem } = plan;
  const { file } = request;
  const client = preview?.client ?? setup.query.data?.clients[file];
  const rows = preview?.servers ?? [];
  const offered = rows.filter((row) => row.offer).map((row) => row.id);
  const plain = rows.filter((row) => row.offer && isPlain(row)).map((row) => row.id);
  const ticked = setup.tickedIn(plan).filter((id) => offered.includes(id));
  const some = plain.every((id) => ticked.includes(id)) ? true : "indeterminate";

  return (
    <section className="config" aria-label={file}>
      <label className="config-head" htmlFor={id}>
        {problem && <CircleAlert className="tone-error" />}
        {preview?.locked && <Lock className="muted" aria-label="Not edited by Scry" />}
        {preview && !preview.locked && (
          <Checkbox
            id={id}
            checked={ticked.length > 0 && some}
            disabled={plain.length + ticked.length === 0 || setup.busy}
            onChange={(on) => setup.tick(plan, on ? plain : offered, on)}
          />
        )}
        <h3 className="truncate">{client ?? baseName(file)}</h3>
        {preview?.client && <span className="config-scope small muted">{preview.scope}</span>}
        <span className="config-path mono muted truncate push-right" data-tooltip={file}>
          <bdi>{shortPath(plan, home)}</bdi>
        </span>
      </label>
      {problem && <p className="config-note">{summary(problem)}</p>}
      {preview && rows.length === 0 && <p className="config-note">It lists no servers yet.</p>}
      {preview?.tracked && <Tracked plan={plan} setup={setup} />}
      {rows.map((row, at) => (
        <Fragment key={row.id}>
          {row.project && !request.project && row.project !== rows[at - 1]?.project && (
            <p className="config-note mono">{shortenHome(row.project, home)}</p>
          )}
          <Server
            repeatsNote={row.note === rows[at - 1]?.note}
            row={row}
            change={changes.find((change) => change.file === file && change.id === row.id)}
            onSnippet={
              preview?.locked || row.snippet ? () => setup.showSnippet([keyOf(request), row.id]) : undefined
            }
            checked={ticked.includes(row.id)}
            disabled={!row.offer || setup.busy}
            onChange={(on) => setup.tick(plan, [row.id], on)}
          />
        </Fragment>
      ))}
    </section>
  );
}

/** The choice to edit a file that git tracks, where no private copy can take its place. */
function Tracked({ plan, setup }: { plan: FilePlan; setup: Setup }) {
  const isChosen = plan.request.mode === "shared";
  const hasOwnChoice = setup.action === "wrap" && plan.preview?.canBePrivate;
  if (hasOwnChoice || !(isChosen || plan.preview?.servers.some((row) => row.needsShared))) return null;
  return (
    <p className="config-note">
      {isChosen
        ? "Git tracks this file, and you chose to edit it."
        : "Git tracks this file, so it is left alone."}{" "}
      <Button
        once
        variant="link"
        disabled={setup.busy}
        onClick={() => setup.setMode(plan, isChosen ? undefined : "shared")}
      >
        {isChosen ? "Leave it alone" : "Edit it anyway"}
      </Button>
    </p>
  );
}

function summary({ code, syntax, message }: NonNullable<FilePlan["problem"]>): string {
  if (syntax) return `Line ${syntax.line}, column ${syntax.column}: ${syntax.problem}.`;
  return code === "no_servers" ? "It has no object of servers, such as “mcpServers”." : message;
}

interface ServerProps {
  row: ServerRow;
  /** The row above has said the same. */
  repeatsNote: boolean;
  change: ConfigChange | undefined;
  /** Set for an entry that Scry does not edit. */
  onSnippet: (() => void) | undefined;
  checked: boolean;
  disabled: boolean;
  onChange: (checked: boolean) => void;
}

function chipOf(row: ServerRow, change: ConfigChange | undefined): Chip | null {
  if (change) return CHANGES[change.kind];
  if (row.offer === "delete") return { label: "Scry’s own" };
  return STATES[row.state] ?? (row.disabled ? STATES.disabled : null);
}

function Server({ row, repeatsNote, change, onSnippet, ...box }: ServerProps) {
  const id = useId();
  const state = chipOf(row, change);
  const isWrapped = row.state === "wrapped" || row.state === "private";
  const [name, launch] = [visible(row.name), visible(row.launch)];
  return (
    <label className="config-server" htmlFor={id} data-state={row.state}>
      {isWrapped && !row.offer ? (
        <CircleCheck className="muted" />
      ) : onSnippet ? (
        <span />
      ) : (
        <Checkbox id={id} {...box} />
      )}
      <span className="config-server-name truncate" data-tooltip={name}>
        {name}
      </span>
      <span className="config-server-launch">
        <span className="mono muted truncate" data-tooltip={launch}>
          {launch}
        </span>
        {state && (
          <span className="config-server-state" data-warns={state.warns} data-tooltip={row.note ?? undefined}>
            {state.label}
          </span>
        )}
        {row.snippet && (
          <Button variant="link" id={id} onClick={onSnippet}>
            Snippet…
          </Button>
        )}
      </span>
      {row.note && !repeatsNote && <span className="config-server-note">{row.note}.</span>}
    </label>
  );
}
