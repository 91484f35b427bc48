import { useMutation, useQuery } from "@tanstack/react-query";
import { useState } from "react";
import { commands, type Deletion, type Retention, type RetentionStatus } from "../../bindings";
import { Button } from "../../components/Button";
import { Loaded } from "../../components/Loaded";
import { Select } from "../../components/Select";
import { Setting } from "../../components/Setting";
import { announce } from "../../lib/announce";
import { confirm } from "../../lib/confirm";
import { queryClient, refresh } from "../../lib/data/client";
import { dataOf } from "../../lib/data/ipc";
import { keys } from "../../lib/data/keys";
import { useServers } from "../../lib/data/queries";
import { announceDeleted, deleteTraces } from "../../lib/deleting";
import { useDraft } from "../../lib/drafts";
import { countOf, formatBytes } from "../../lib/format/quantities";

const RETENTION = keys.settings("retention");
const DAYS = [1, 7, 30, 90, 180, 365, 730, null];
const MEGABYTES = [100, 500, 1000, 2000, 5000, 10_000, 50_000, null];
const age = (days: number | null) => (days === null ? "Any age" : countOf(days, "day"));
const size = (megabytes: number | null) =>
  megabytes === null ? "Any size" : megabytes % 1000 ? `${megabytes} MB` : `${megabytes / 1000} GB`;

/** The saved limit is among them, although `settings.json` may have given it any value. */
function optionsOf(usual: (number | null)[], saved: number | null, text: (value: number | null) => string) {
  const values = [...new Set([...usual, saved])].sort(
    (a, b) => (a ?? Number.MAX_VALUE) - (b ?? Number.MAX_VALUE),
  );
  return values.map((value) => ({ value, label: text(value) }));
}

function RetentionForm({
  keeping: { limits: saved, defaults, bytes, pinnedCalls },
}: {
  keeping: RetentionStatus;
}) {
  const [changes, setChanges, discard] = useDraft<Partial<Retention>>("retention", {});
  const { days, megabytes } = { ...saved, ...changes };
  const changed = days !== saved.days || megabytes !== saved.megabytes;
  const older = useQuery({
    queryKey: keys.summaries("older", days),
    queryFn: () => dataOf(commands.countOlder(days ?? 0)),
    enabled: changed && days !== null,
  });
  const apply = useMutation({
    mutationFn: () => dataOf(commands.setRetention(saved, { days, megabytes })),
    async onSuccess(deleted) {
      if (deleted.calls + deleted.shortenedCalls > 0) announceDeleted(deleted);
      else announce("Saved the limits");
      await queryClient.invalidateQueries({ queryKey: RETENTION });
      discard();
    },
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
        <Select
          name="days"
          label="Age limit"
          value={days}
          options={optionsOf(DAYS, saved.days, age)}
          onChange={(days) => setChanges({ ...changes, days })}
        />
        and
        <Select
          name="megabytes"
          label="Size limit"
          value={megabytes}
          options={optionsOf(MEGABYTES, saved.megabytes, size)}
          onChange={(megabytes) => setChanges({ ...changes, megabytes })}
        />
        {changed && (
          <Button once disabled={apply.isPending || older.isLoading} onClick={() => apply.mutate()}>
            {apply.isPending ? "Applying…" : "Apply"}
          </Button>
        )}
      </div>
      {changed && losses.length > 0 && (
        <p className="tone-warn small">{`Applying deletes ${losses.join(", and ")}.`}</p>
      )}
      {apply.error && <p className="tone-error small">{apply.error.message}</p>}
      <p className="retention-note muted small">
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
  async function ask() {
    const title =
      chosen === null ? "Delete all traces for good?" : `Delete the traces of ${chosen} for good?`;
    const body = "They go in every project, and pinned calls go too.";
    if (await confirm({ title, body, action: "Delete" })) remove.mutate(deletion);
  }
  const options = [null, ...servers.toSorted()].map((value) => ({ value, label: value ?? "All servers" }));
  return (
    <fieldset className="form-row plain-fieldset" disabled={remove.isPending}>
      <Select name="server" label="Server" value={chosen} options={options} onChange={setChosen} />
      <Button onClick={ask}>{chosen === null ? "Delete all traces…" : "Delete its traces…"}</Button>
    </fieldset>
  );
}

export function RetentionSettings() {
  const status = useQuery({ queryKey: RETENTION, queryFn: () => dataOf(commands.getKeeping()) });
  return (
    <>
      <Setting
        title="Retention"
        about="Large payloads are cut short first, then the oldest calls go, with the app closed too. Pinned calls, the library and saved games stay."
      >
        <Loaded query={status} what="the limits" height={80}>
          {(data) => <RetentionForm keeping={data} />}
        </Loaded>
      </Setting>
      <Setting title="Delete traces" about="In every project, pinned calls and the search index included.">
        <DeleteForm />
      </Setting>
    </>
  );
}
