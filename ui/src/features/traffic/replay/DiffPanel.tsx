import { useQuery } from "@tanstack/react-query";
import { ChevronDown, Pin, PinOff } from "lucide-react";
import { useState } from "react";
import { create } from "zustand";
import { type Call, type CallDetail, commands } from "../../../bindings";
import { Button } from "../../../components/Button";
import { STATUSES } from "../../../components/CallStatus";
import { ErrorState, LoadingState } from "../../../components/EmptyState";
import { Menu, MenuItem } from "../../../components/Menu";
import { SectionHead } from "../../../components/SectionHead";
import { ComparisonView } from "../../../components/workbench/ComparisonView";
import { useActions } from "../../../lib/actions/registry";
import { dataOf } from "../../../lib/data/ipc";
import { keys } from "../../../lib/data/keys";
import { filterTerm } from "../../../lib/filter";
import { formatMoment } from "../../../lib/format/times";

const NEWEST = { sort: "time", descending: true, offset: 0, limit: 12 } as const;

/** The call that every other is compared with. */
export const usePinned = create<{ call: Call | null }>(() => ({ call: null }));

const describe = ({ startedAt, status, tool, method, preview }: Call) =>
  `${formatMoment(startedAt)} · ${STATUSES[status].word} · ${preview.slice(0, 48) || (tool ?? method)}`;

/** Those with the same arguments first, and among them the successes. */
function useCandidates({ call, sameArguments }: CallDetail): Call[] {
  const subject = call.tool ? filterTerm("tool", call.tool) : filterTerm("method", call.method);
  const query = `${filterTerm("server", call.server)} ${subject}`;
  const scope = { project: null, since: null, lastCall: null };
  const { data = [] } = useQuery({
    queryKey: keys.stored("diffCandidates", call.id),
    queryFn: () => dataOf(commands.listCalls(query, scope, NEWEST, null)),
    gcTime: 0,
  });
  const all = [...sameArguments.filter(({ status }) => status === "ok"), ...sameArguments, ...data];
  return all.filter(({ id }, at) => id !== call.id && all.findIndex((other) => other.id === id) === at);
}

function Differences({ before, after }: { before: Call; after: Call }) {
  const { data, error, refetch } = useQuery({
    queryKey: keys.stored("diff", before.id, before.status, after.id, after.status),
    queryFn: () => dataOf(commands.diffCalls(before.id, after.id)),
  });
  if (error) return <ErrorState title="Could not compare the calls" error={error} onRetry={refetch} />;
  if (!data) return <LoadingState>Comparing…</LoadingState>;
  return (
    <div className="pane-section">
      <ComparisonView label="Arguments" comparison={data.arguments} />
      <ComparisonView label="Result" comparison={data.answer} />
    </div>
  );
}

export function DiffPanel({ detail }: { detail: CallDetail }) {
  const { call } = detail;
  const pinned = usePinned().call;
  const candidates = useCandidates(detail);
  const [chosen, setChosen] = useState<Call>();
  const isPinned = pinned?.id === call.id;
  const other = isPinned ? undefined : (chosen ?? pinned ?? candidates[0]);
  const togglePin = () => usePinned.setState({ call: pinned ? null : call });
  const pinLabel = pinned ? "Unpin" : "Pin this call";
  useActions("Diff", [
    { label: pinLabel, keys: ["shift+d"], hint: pinned ? "Unpin" : "Pin", run: togglePin },
  ]);

  const trigger = other && (
    <Button className="field-choice" name="against" disabled={candidates.length === 0}>
      <span className="truncate">{describe(other)}</span>
      <ChevronDown />
    </Button>
  );
  return (
    <section className="pane-body call-tool" aria-label="Diff">
      <SectionHead title="Diff" note={other && `− call ${other.id}, + this call`}>
        <Button variant="ghost" icon={pinned ? PinOff : Pin} onClick={togglePin}>
          {pinLabel}
        </Button>
      </SectionHead>
      <div className="form">
        {trigger ? (
          <div className="form-row">
            <Menu trigger={trigger}>
              {candidates.map((candidate) => (
                <MenuItem
                  key={candidate.id}
                  checked={candidate.id === other.id}
                  onSelect={() => setChosen(candidate)}
                >
                  {describe(candidate)}
                </MenuItem>
              ))}
            </Menu>
          </div>
        ) : (
          <p>
            {isPinned
              ? "Pinned. Select any other call to compare it with this one."
              : "There is no other call like this one. Pin it, then select any call to compare the two."}
          </p>
        )}
      </div>
      {other && <Differences before={other} after={call} />}
    </section>
  );
}
