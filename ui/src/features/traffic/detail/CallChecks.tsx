import { useQuery } from "@tanstack/react-query";
import { type CallDetail, commands } from "../../../bindings";
import { ErrorState } from "../../../components/EmptyState";
import { FindingList } from "../../../components/findings/FindingList";
import { FindingsBadge } from "../../../components/findings/severity";
import { dataOf } from "../../../lib/data/ipc";
import { keys } from "../../../lib/data/keys";

function useCallChecks({ call }: CallDetail) {
  return useQuery({
    queryKey: keys.counts("call checks", call.id),
    queryFn: () => dataOf(commands.callChecks(call.id)),
  });
}

export function CallChecksBadge({ detail }: { detail: CallDetail }) {
  return <FindingsBadge findings={useCallChecks(detail).data?.findings ?? []} />;
}

export function CallChecksTab({ detail }: { detail: CallDetail }) {
  const { data, error, refetch } = useCallChecks(detail);
  if (error) return <ErrorState title="Could not read the findings" error={error} onRetry={refetch} />;
  if (!data) return null;
  if (data.findings.length > 0)
    return <FindingList findings={data.findings} open={data.findings.length <= 3} />;
  const why =
    detail.call.source === "wire"
      ? "No finding is recorded for this call."
      : "No relay saw this call, so it could not be checked.";
  return <p className="pane-note">{why}</p>;
}
