import { useInfiniteQuery } from "@tanstack/react-query";
import { CircleDashed, PackageOpen, Play } from "lucide-react";
import { useEffect } from "react";
import { commands, type ItemKind, type Paging, type ServerKey } from "../../../bindings";
import { Button } from "../../../components/Button";
import { EmptyState, ErrorState, LoadingState } from "../../../components/EmptyState";
import { SplitPane } from "../../../components/SplitPane";
import { Questions } from "../../../components/workbench/Questions";
import { dataOf } from "../../../lib/data/ipc";
import { keys } from "../../../lib/data/keys";
import { useParams } from "../../../lib/navigation/location";
import { startServer, useServerStatus } from "../../../lib/workbench/control";
import { KINDS } from "../../../lib/workbench/kinds";
import { useLog } from "../../../lib/workbench/queries";
import { browse, slotOf, useWorkbench } from "../../../lib/workbench/state";
import { Halves } from "../Halves";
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

function NotRunning({
  server,
  command,
  isRemote,
}: {
  server: ServerKey;
  command: string;
  isRemote: boolean;
}) {
  const phase = useServerStatus(server)?.phase.is;
  const log = useLog(server);
  const lines = log.slice(log.findLastIndex(({ source }) => source === "start") + 1).slice(-40);
  const isAsking = useWorkbench(server).missing.length > 0;

  if (lines.length > 0 && !isRemote && (phase === "starting" || phase === "failed")) {
    return <LogBlock label={phase === "starting" ? "Starting…" : "Its last output"} lines={lines} />;
  }
  if (phase === "starting") {
    return (
      <EmptyState icon={CircleDashed} title={`Starting ${server.name}…`}>
        {isRemote
          ? "It opens once the server has responded."
          : "A first start through npx or uvx can take a while."}
      </EmptyState>
    );
  }
  const start = !isAsking && (
    <Button once variant="filled" icon={Play} chord="s" onClick={() => startServer(server, command)}>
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

/** The list and the item that the location names, or else those that the server was left on. */
function useChoice(key: ServerKey) {
  const { server, kind, item } = useParams("servers");
  const left = useWorkbench(key);
  return server === key.name && kind !== null
    ? { kind, chosen: item ?? undefined }
    : { kind: left.kind, chosen: left.chosen[left.kind] };
}

export function WorkbenchTab({ server, project, command, isRemote }: ServerTabProps) {
  const key = { name: server, project };
  const { kind, chosen } = useChoice(key);
  const bench = useServerStatus(key);
  const list = useItems(key, kind);
  const items = list.data?.pages.flatMap((page) => page.items) ?? [];
  const isRunning = bench?.phase.is === "running";
  // A restart lists from the first page again, and the chosen item may be on a later one.
  const isBeyond = chosen !== undefined && !items.some(({ id }) => id === chosen);
  const pages = list.data?.pages.length ?? 0;
  const seeks = isBeyond && isRunning && list.hasNextPage && !list.isFetching && !list.error;
  useEffect(() => {
    if (seeks && pages < PAGES_UNASKED) void list.fetchNextPage();
  }, [seeks, pages, list.fetchNextPage]);
  // The first one is chosen as soon as it is shown, so that it too is not replaced when the list changes.
  const shown = chosen ?? items[0]?.id;
  const location = useParams("servers");
  // biome-ignore lint/correctness/useExhaustiveDependencies: a link to this server clears the location's choice.
  useEffect(() => {
    if (shown !== undefined) browse({ name: server, project }, kind, shown);
  }, [server, project, kind, shown, location]);
  if (!bench || bench.phase.is === "stopped" || (!isRunning && items.length === 0))
    return command && <NotRunning server={key} command={command} isRemote={isRemote} />;

  // No other item takes the place of one that has gone, or the key that was meant for that would call it.
  const item = items.find(({ id }) => id === shown);
  const slot = slotOf(kind, item?.id ?? "");
  const { noun } = KINDS[kind];
  const side = (
    <ItemList
      server={key}
      kind={kind}
      items={items}
      current={item}
      onMore={list.hasNextPage && isRunning ? () => void list.fetchNextPage() : undefined}
    />
  );
  return (
    <SplitPane
      id="servers.items"
      label={`Resize the list of ${noun}s`}
      side={side}
      sideAt="left"
      size="24%"
      min={160}
      minMain={260}
    >
      <div className="workbench-main">
        <Questions server={key} />
        {list.error && (
          <ErrorState title={`Could not list the ${noun}s`} error={list.error} onRetry={list.refetch} />
        )}
        {list.isPending && <LoadingState>Listing the {noun}s…</LoadingState>}
        {list.isSuccess && !item && items.length > 0 && !list.isFetching && (
          <EmptyState icon={PackageOpen} title={`No ${noun} is chosen`}>
            The server no longer lists <code>{chosen}</code>. Choose another on the left.
          </EmptyState>
        )}
        {list.isSuccess && items.length === 0 && !list.hasNextPage && (
          <EmptyState icon={PackageOpen} title={`No ${noun}s`}>
            This server offers none. Its other lists are in the menu on the left.
          </EmptyState>
        )}
        {item && (
          <Halves id="servers.form" label="Resize the form">
            <CallForm key={slot} server={key} kind={kind} item={item} isRunning={isRunning} />
            <ResultPanel key={slot} server={key} slot={slot} />
          </Halves>
        )}
      </div>
    </SplitPane>
  );
}
