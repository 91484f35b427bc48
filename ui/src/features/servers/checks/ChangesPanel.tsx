import { useQuery } from "@tanstack/react-query";
import { Check, ChevronDown, ChevronRight, FileDiff, TriangleAlert } from "lucide-react";
import { useState } from "react";
import { commands, type Drift } from "../../../bindings";
import { Button } from "../../../components/Button";
import { DiffCounts, DiffView } from "../../../components/DiffView";
import { EmptyState, ErrorState } from "../../../components/EmptyState";
import { NotLoaded } from "../../../components/Loaded";
import { Prose } from "../../../components/Prose";
import { announceFailure } from "../../../lib/announce";
import { withoutEscapes } from "../../../lib/connections";
import { refresh } from "../../../lib/data/client";
import { dataOf } from "../../../lib/data/ipc";
import { keys } from "../../../lib/data/keys";
import { formatCount } from "../../../lib/format/quantities";
import { formatMoment } from "../../../lib/format/times";
import { useDrifts } from "./queries";
import "../../../components/findings/FindingList.css";
import type { ServerTabProps } from "../tabs";
import "./panels.css";

const CHANGES_AT_FIRST = 200;

export function ChangesBadge(props: ServerTabProps) {
  const waiting = useDrifts(props).data?.filter((drift) => !drift.accepted).length;
  if (!waiting) return null;
  return (
    <span className="findings-badge tone-warn">
      <TriangleAlert role="img" aria-label="not accepted" />
      {waiting}
    </span>
  );
}

export function ChangesPanel(props: ServerTabProps) {
  const { data: drifts, error, refetch } = useDrifts(props);
  const [limit, setLimit] = useState(CHANGES_AT_FIRST);
  if (error || !drifts) return <NotLoaded query={{ error, refetch }} what="the definition changes" />;
  if (drifts.length === 0) {
    return (
      <EmptyState icon={FileDiff} title="No definition changes">
        Scry keeps each version of this server’s tools and instructions. If a client gets a different one, the
        diff waits here until you accept it.
      </EmptyState>
    );
  }
  return (
    <div className="checks-panel">
      {drifts.slice(0, limit).map((drift, at) => (
        <Version key={drift.id} drift={drift} startsOpen={!drift.accepted && at < 5} />
      ))}
      {drifts.length > limit && (
        <Button variant="link" onClick={() => setLimit(2 * limit)}>
          Show more of the {formatCount(drifts.length)} changes
        </Button>
      )}
    </div>
  );
}

function Version({ drift, startsOpen }: { drift: Drift; startsOpen: boolean }) {
  const [chosen, setChosen] = useState<boolean>();
  const open = chosen ?? startsOpen;
  const title = drift.part === "tools" ? "Tool definitions changed" : "Instructions changed";
  const accept = () =>
    dataOf(commands.acceptDrift(drift.id)).then(refresh, announceFailure("accept the change"));
  return (
    <section className="drift" aria-label={title}>
      <header className="section-head">
        <button type="button" className="drift-toggle" aria-expanded={open} onClick={() => setChosen(!open)}>
          {open ? <ChevronDown className="muted" /> : <ChevronRight className="muted" />}
          <h2>{title}</h2>
        </button>
        <span className="section-head-note truncate">
          {formatMoment(drift.firstSeen, "minutes")}
          {drift.client && ` · first seen by ${drift.client}`}
        </span>
        <div className="section-head-end">
          {drift.accepted ? (
            <span className="findings-badge muted">
              <Check /> Accepted
            </span>
          ) : (
            <Button once icon={Check} disabled={!open} onClick={accept}>
              Accept
            </Button>
          )}
        </div>
      </header>
      {open && <Changes drift={drift} />}
    </section>
  );
}

function Changes({ drift }: { drift: Drift }) {
  const { data, error, refetch } = useQuery({
    queryKey: keys.stored("drift", drift.id, drift.baseline),
    queryFn: () => dataOf(commands.driftChanges(drift.id)),
  });
  if (error) return <ErrorState title="Could not read this change" error={error} onRetry={refetch} />;
  return data?.map(({ summary, diff }) => (
    <div key={diff.file} className="drift-change">
      <h3>
        <span>
          <Prose text={withoutEscapes(summary)} />
        </span>
        <DiffCounts diff={diff} />
      </h3>
      <DiffView diff={diff} />
    </div>
  ));
}
