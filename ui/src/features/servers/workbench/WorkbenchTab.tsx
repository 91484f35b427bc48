import { useInfiniteQuery, useQuery } from "@tanstack/react-query";
import { CircleDashed, PackageOpen, Play, Plus, Unplug } from "lucide-react";
import { useEffect } from "react";
import { commands, type ItemKind, type Paging, type ServerKey } from "../../../bindings";
import { Button } from "../../../components/Button";
import { EmptyState, ErrorState, LoadingState } from "../../../components/EmptyState";
import { Questions } from "../../../components/workbench/Questions";
import { dataOf } from "../../../lib/data/ipc";
import { keys } from "../../../lib/data/keys";
import { setParams } from "../../../lib/navigation/location";
import { useProject } from "../../../lib/navigation/scope";
import { startServer, useServerStatus } from "../../../lib/workbench/control";
import { KINDS } from "../../../lib/workbench/kinds";
import { listingQuery, useLog } from "../../../lib/workbench/queries";
import { idOf, slotOf, useWorkbench } from "../../../lib/workbench/state";
import { LogBlock } from "../Log";
import type { ServerTabProps } from "../tabs";
import { CallForm } from "./CallForm";
import { ItemList } from "./ItemList";
import { ResultPanel } from "./ResultPanel";
import "./Workbench.css";

const PAGES_UNASKED = 50;

/** The lists stay through a restart or a crash, so that the form and its result do too. */
function useItems(key: ServerKey, kind: ItemKind) {
  const bench = useServerStatus(key);
  const greeting = bench?.phase.is === "running" ? bench.phase.greeting : null;
  return useInfiniteQuery({
    queryKey: keys.manual("items", key, kind, bench?.lists),
    queryFn: ({ pageParam }) =>
      greeting?.offers.includes(kind)
        ? dataOf(commands.listItems(key, kind, pageParam))
        : { items: [], next: null },
    initialPageParam: null as Paging | null,
    getNextPageParam: (page) => page.next,
    placeholderData: (before, query) => (query?.queryKey[3] === kind ? before : undefined),
    enabled: greeting !== null,
    gcTime: 60_000,
  });
}

function NotRunning({ server }: { server: ServerKey }) {
  const listing = useQuery(listingQuery(useProject())).data;
  const entry = listing?.servers.find(({ key }) => idOf(key) === idOf(server));
  const phase = useServerStatus(server)?.phase.is;
  const log = useLog(server);
  const lines = log.slice(log.findLastIndex(({ source }) => source === "start") + 1).slice(-40);
  const isAsking = useWorkbench(server).missing.length > 0;
  const command = entry?.command;
  const isRemote = entry?.headers != null;
  if (lines.length > 0 && !isRemote && (phase === "starting" || phase === "failed")) {
    return <LogBlock label={phase === "starting" ? "Starting…" : "Its last output"} lines={lines} />;
  }
  if (phase === "starting") {
    return (
      <EmptyState icon={CircleDashed} title={`Starting ${server.name}…`}>
        {isRemote
          ? "It opens once the server has answered."
          : "A first start through npx or uvx can take a while."}
      </EmptyState>
    );
  }
  if (!command) {
    const add = (
      <Button icon={Plus} chord="a" onClick={() => setParams("servers", { pane: "add" })}>
        Add server
      </Button>
    );
    return (
      <EmptyState icon={Unplug} title="This server cannot be started here" actions={!entry && add}>
        {entry
          ? "Runs has what was recorded of it."
          : "No config defines it, and Scry never runs a command from a recording. To try it, add it by its command or URL."}
      </EmptyState>
    );
  }
  const start = !isAsking && (
    <Button variant="filled" icon={Play} chord="s" onClick={() => startServer(server, command)}>
      {phase === "failed" ? "Start again" : `Start ${server.name}`}
    </Button>
  );
  return (
    <EmptyState icon={Play} title="Not running on the workbench" actions={start}>
      Scry {isRemote ? "connects to the URL above" : "runs the command above in a process of its own"}, so you
      can browse the server and call it by hand.
    </EmptyState>
  );
}

export function WorkbenchTab({ server, project }: ServerTabProps) {
  const key = { name: server, project };
  const { kind, chosen } = useWorkbench(key);
  const bench = useServerStatus(key);
  const list = useItems(key, kind);
  const items = list.data?.pages.flatMap((page) => page.items) ?? [];
  const isRunning = bench?.phase.is === "running";
  // A restart lists from the first page again, and the chosen item may be on a later one.
  const isBeyond = chosen[kind] !== undefined && !items.some(({ id }) => id === chosen[kind]);
  const pages = list.data?.pages.length ?? 0;
  const seeks = isBeyond && isRunning && list.hasNextPage && !list.isFetching && !list.error;
  useEffect(() => {
    if (seeks && pages < PAGES_UNASKED) void list.fetchNextPage();
  }, [seeks, pages, list.fetchNextPage]);
  if (!bench || bench.phase.is === "stopped" || (!isRunning && items.length === 0))
    return <NotRunning server={key} />;

  // No other item takes the place of one that has gone, or the key that was meant for that would call it.
  const item = items.find(({ id }) => id === (chosen[kind] ?? id));
  const slot = slotOf(kind, item?.id ?? "");
  const { noun } = KINDS[kind];
  return (
    <div className="workbench">
      <ItemList
        server={key}
        items={items}
        current={item}
        onMore={list.hasNextPage && isRunning ? () => void list.fetchNextPage() : undefined}
      />
      <div className="workbench-main">
        <Questions server={key} />
        {list.error && (
          <ErrorState title={`Could not list the ${noun}s`} error={list.error} onRetry={list.refetch} />
        )}
        {list.isPending && <LoadingState>Listing the {noun}s…</LoadingState>}
        {list.isSuccess && !item && items.length > 0 && !list.isFetching && (
          <EmptyState icon={PackageOpen} title={`No ${noun} is chosen`}>
            The server no longer lists <code>{chosen[kind]}</code>. Choose another on the left.
          </EmptyState>
        )}
        {list.isSuccess && items.length === 0 && !list.hasNextPage && (
          <EmptyState icon={PackageOpen} title={`No ${noun}s`}>
            This server offers none. Its other lists are in the menu on the left.
          </EmptyState>
        )}
        {item && (
          <div key={slot} className="halves">
            <CallForm server={key} kind={kind} item={item} isRunning={isRunning} />
            <ResultPanel server={key} slot={slot} />
          </div>
        )}
      </div>
    </div>
  );
}
