import { useMutation, useQuery } from "@tanstack/react-query";
import { ChevronDown } from "lucide-react";
import { useState } from "react";
import { commands, type Deletion, type Retention, type RetentionStatus } from "../../bindings";
import { Button } from "../../components/Button";
import { Confirming } from "../../components/Confirming";
import { Menu, MenuItem } from "../../components/Menu";
import { Setting } from "../../components/Setting";
import { announce } from "../../lib/announce";
import { refresh } from "../../lib/data/client";
import { dataOf } from "../../lib/data/ipc";
import { keys } from "../../lib/data/keys";
import { useServers } from "../../lib/data/queries";
import { announceDeleted, deleteTraces } from "../../lib/deleting";
import { countOf, formatBytes } from "../../lib/format/quantities";

const DAYS = [1, 7, 30, 90, 180, 365, 730, null];
const MEGABYTES = [100, 500, 1000, 2000, 5000, 10_000, 50_000, null];
const age = (days: number | null) => (days === null ? "Any age" : countOf(days, "day"));
const size = (megabytes: number | null) =>
  megabytes === null ? "Any size" : megabytes % 1000 ? `${megabytes} MB` : `${megabytes / 1000} GB`;

interface PickProps<Value> {
  name: string;
  value: Value;
  options: Value[];
  text: (value: Value) => string;
  onChange: (value: Value) => void;
}

function Pick<Value>({ name, value, options, text, onChange }: PickProps<Value>) {
  const trigger = (
    <Button name={name}>
      {text(value)}
      <ChevronDown />
    </Button>
  );
  return (
    <Menu trigger={trigger}>
      {options.map((option, at) => (
        <MenuItem key={at} checked={option === value} onSelect={() => onChange(option)}>
          {text(option)}
        </MenuItem>
      ))}
    </Menu>
  );
}

function RetentionForm({
  keeping: { limits: saved, defaults, bytes, pinnedCalls },
}: {
  keeping: RetentionStatus;
}) {
  const [changes, setChanges] = useState<Partial<Retention>>({});
  const { days, megabytes } = { ...saved, ...changes };
  const changed = days !== saved.days || megabytes !== saved.megabytes;
  const older = useQuery({
    queryKey: keys.summaries("older", days),
    queryFn: () => dataOf(commands.countOlder(days ?? 0)),
    enabled: changed && days !== null,
  });
  const apply = useMutation({
    mutationFn: () => dataOf(commands.setRetention(saved, { days, megabytes })),
    onSuccess: (deleted) =>
      deleted.calls + deleted.shortenedCalls > 0 ? announceDeleted(deleted) : announce("Saved the limits"),
    onSettled: refresh,
  });
  const losses = [
    older.data && `${countOf(older.data, "call")} older than ${age(days)}`,
    megabytes !== null &&
      bytes > megabytes * 1e6 &&
      `what is beyond ${size(megabytes)}: first all but the start of large payloads, then the oldest calls`,
  ].filter(Boolean);

  return (
    <>
      <div className="form-row">
        Keep up to
        <Pick
          name="days"
          value={days}
          options={DAYS}
          text={age}
          onChange={(days) => setChanges({ ...changes, days })}
        />
        and
        <Pick
          name="megabytes"
          value={megabytes}
          options={MEGABYTES}
          text={size}
          onChange={(megabytes) => setChanges({ ...changes, megabytes })}
        />
        {changed && (
          <Button disabled={apply.isPending || older.isLoading} onClick={() => apply.mutate()}>
            {apply.isPending ? "Applying…" : "Apply"}
          </Button>
        )}
      </div>
      {changed && losses.length > 0 && (
        <p className="tone-warn small">{`Applying deletes ${losses.join(", and ")}.`}</p>
      )}
      {apply.error && <p className="tone-error small">{apply.error.message}</p>}
      <p className="muted small">
        {`The defaults are ${age(defaults.days).toLowerCase()} and ${size(defaults.megabytes)}. Traces now take ${formatBytes(bytes)}, with ${countOf(pinnedCalls, "pinned call")}.`}
      </p>
    </>
  );
}

function DeleteForm() {
  const servers = useServers().data ?? [];
  const [chosen, setChosen] = useState<string | null>(null);
  const remove = useMutation({ mutationFn: deleteTraces, onSettled: () => setChosen(null) });
  const deletion: Deletion = chosen === null ? { of: "everything" } : { of: "server", which: chosen };
  return (
    <fieldset className="form-row plain-fieldset" disabled={remove.isPending}>
      <Pick
        name="server"
        value={chosen}
        options={[null, ...servers]}
        text={(server) => server ?? "All servers"}
        onChange={setChosen}
      />
      <Confirming
        label={chosen === null ? "Delete all traces" : "Delete its history"}
        question="Delete for good?"
        run={() => remove.mutate(deletion)}
      />
    </fieldset>
  );
}

export function RetentionSettings() {
  const { data, error } = useQuery({
    queryKey: keys.summaries("keeping"),
    queryFn: () => dataOf(commands.getKeeping()),
  });
  return (
    <>
      <Setting
        title="Retention"
        about="Large payloads are cut short first, then the oldest calls go, with the app closed too. Pinned calls, the library and saved games stay."
      >
        {error && <p className="tone-error small">{error.message}</p>}
        {data && <RetentionForm keeping={data} />}
      </Setting>
      <Setting title="Delete traces" about="In every project, pinned calls and the search index included.">
        <DeleteForm />
      </Setting>
    </>
  );
}
