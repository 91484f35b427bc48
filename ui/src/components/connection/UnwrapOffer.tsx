import { useMutation, useQuery } from "@tanstack/react-query";
import { commands, type FilePlan } from "../../bindings";
import { refresh } from "../../lib/data/client";
import { dataOf } from "../../lib/data/ipc";
import { keys } from "../../lib/data/keys";
import { useAppInfo } from "../../lib/data/queries";
import { shortenHome } from "../../lib/format/paths";
import { Banner } from "../Banner";
import { Button } from "../Button";

/** Writes each plan, and gives what the user must do next. */
async function unwrap(plans: FilePlan[]): Promise<string[]> {
  const restarts = new Set<string>();
  for (const { request, preview } of plans) {
    if (!preview) continue;
    await dataOf(commands.applyConfig(request, preview.fingerprint));
    restarts.add(preview.restart);
  }
  return [...restarts];
}

/** Gives a remote server back to its client in one click. Nothing, if it is not wrapped. */
export function UnwrapOffer({ server, project }: { server: string; project: string | null }) {
  const home = useAppInfo().data?.homeDir ?? null;
  const { data: plans = [], refetch } = useQuery({
    queryKey: keys.manual("unwrapping", server, project),
    queryFn: () => dataOf(commands.planUnwrappingServer(server, project)),
    gcTime: 0,
  });
  const unwrapping = useMutation({
    mutationFn: () => unwrap(plans),
    onSettled: () => {
      refresh();
      return refetch();
    },
  });
  if (unwrapping.isSuccess) {
    return (
      <Banner tone="info">
        <strong>{server} is unwrapped.</strong> {unwrapping.data.join(". ")}.
      </Banner>
    );
  }
  const files = plans
    .flatMap(({ preview }) => preview?.diffs ?? [])
    .map(({ file }) => shortenHome(file, home));
  if (files.length === 0) return null;
  const action = (
    <Button variant="link" once disabled={unwrapping.isPending} onClick={() => unwrapping.mutate()}>
      Unwrap {server}
    </Button>
  );
  return (
    <Banner tone={unwrapping.isError ? "error" : "info"} action={action}>
      {unwrapping.error?.message ?? (
        <>
          Unwrapping restores its entry in <span className="mono">{files.join(", ")}</span>. Your client then
          signs in by itself, and Scry stops recording this server.
        </>
      )}
    </Banner>
  );
}
