import { useQuery } from "@tanstack/react-query";
import { type CallDetail, commands } from "../../../bindings";
import { FindingList } from "../../../components/findings/FindingList";
import { FindingsBadge } from "../../../components/findings/severity";
import { Loaded } from "../../../components/Loaded";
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
  const why =
    detail.call.source === "wire"
      ? "No finding is recorded for this call."
      : "This call is known only from a transcript, so it could not be checked.";
  return (
    <Loaded query={useCallChecks(detail)} what="the findings">
      {({ findings }) =>
        findings.length > 0 ? (
          <FindingList findings={findings} open={findings.length <= 3} />
        ) : (
          <p className="pane-note">{why}</p>
        )
      }
    </Loaded>
  );
}
