import { CircleAlert, CircleCheck } from "lucide-react";
import { useId, useRef } from "react";
import { useActions } from "../actions/registry";
import type { FilePlan, ServerRow, ServerState } from "../bindings";
import { Checkbox } from "../components/Checkbox";
import { baseName } from "../format/paths";
import { visible } from "./choices";
import type { Setup } from "./useSetup";
import "./ConfigList.css";

const STATES: Record<ServerState, { label: string; warns?: true } | null> = {
  unwrapped: null,
  wrapped: { label: "Wrapped" },
  private: { label: "Wrapped for you" },
  misdirected: { label: "Needs repair", warns: true },
  stale: { label: "Stale", warns: true },
  orphaned: { label: "Stale", warns: true },
  unapproved: { label: "Not approved" },
  disabled: { label: "Disabled" },
  shadowed: { label: "Shadowed" },
  remote: { label: "Remote, left alone" },
  invalid: { label: "Invalid", warns: true },
};

export function ConfigList({ setup }: { setup: Setup }) {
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
      {setup.plans.map((plan) => (
        <Config key={plan.request.file} plan={plan} setup={setup} />
      ))}
    </div>
  );
}

function Config({ plan, setup }: { plan: FilePlan; setup: Setup }) {
  const id = useId();
  const { file } = plan.request;
  const rows = plan.preview?.servers ?? [];
  const offered = rows.filter((row) => row.offer).map((row) => row.name);
  const ticked = setup.tickedIn(plan).filter((name) => offered.includes(name));
  const some = ticked.length < offered.length ? "indeterminate" : true;

  return (
    <section className="config" aria-label={file}>
      <label className="config-head" htmlFor={id}>
        {plan.problem ? (
          <CircleAlert className={plan.problem.code === "not_found" ? "muted" : "tone-error"} />
        ) : (
          <Checkbox
            id={id}
            checked={ticked.length > 0 && some}
            disabled={offered.length === 0 || setup.busy}
            onChange={(on) => setup.tick(plan, offered, on)}
          />
        )}
        <h3 className="truncate">{plan.preview?.client ?? baseName(file)}</h3>
        <span className="mono muted truncate push-right" title={file}>
          {file.split(/[\\/]/).slice(-2).join("/")}
        </span>
      </label>
      {plan.problem && <p className="config-note">{summary(plan.problem)}</p>}
      {plan.preview && rows.length === 0 && <p className="config-note">It lists no servers yet.</p>}
      {rows.map((row, at) => (
        <Server
          repeatsNote={row.note === rows[at - 1]?.note}
          key={row.name}
          row={row}
          checked={ticked.includes(row.name)}
          disabled={!row.offer || setup.busy}
          onChange={(on) => setup.tick(plan, [row.name], on)}
        />
      ))}
    </section>
  );
}

function summary({ code, syntax, message }: NonNullable<FilePlan["problem"]>): string {
  if (syntax) return `Line ${syntax.line}, column ${syntax.column}: ${syntax.problem}.`;
  if (code === "not_found") return "This file does not exist.";
  return code === "no_servers" ? "It has no “mcpServers” object." : message;
}

interface ServerProps {
  row: ServerRow;
  /** The row above has said the same. */
  repeatsNote: boolean;
  checked: boolean;
  disabled: boolean;
  onChange: (checked: boolean) => void;
}

function Server({ row, repeatsNote, ...box }: ServerProps) {
  const id = useId();
  const state = STATES[row.state];
  const isWrapped = row.state === "wrapped" || row.state === "private";
  const [name, launch] = [visible(row.name), visible(row.launch)];
  return (
    <label className="config-server" htmlFor={id} data-state={row.state}>
      {isWrapped && !row.offer ? <CircleCheck className="muted" /> : <Checkbox id={id} {...box} />}
      <span className="config-server-name truncate" title={name}>
        {name}
      </span>
      <span className="config-server-launch">
        <span className="mono muted truncate" title={launch}>
          {launch}
        </span>
        {state && (
          <span className="config-server-state" data-warns={state.warns} title={row.note ?? undefined}>
            {state.label}
          </span>
        )}
      </span>
      {row.note && !repeatsNote && <span className="config-server-note">{row.note}.</span>}
    </label>
  );
}
