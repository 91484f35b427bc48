import { useQuery } from "@tanstack/react-query";
import { CalendarClock, Folders, ListTree } from "lucide-react";
import { commands } from "../../bindings";
import { Button } from "../../components/Button";
import { EmptyState, LoadingState } from "../../components/EmptyState";
import { ImportButtons, WhatIsRead } from "../../components/imports/ImportOffer";
import { dataOf } from "../../lib/data/ipc";
import { keys } from "../../lib/data/keys";
import { baseName } from "../../lib/format/paths";
import { useImportProgress, useImportState } from "../../lib/imports/state";
import { showSettings } from "../../lib/navigation/links";
import { setScope } from "../../lib/navigation/location";
import { rangeLabel } from "../../lib/navigation/ranges";
import { setSince, useScope } from "../../lib/navigation/scope";

const NO_ROWS = { sort: "time", descending: true, limit: 0 } as const;

function useHasTurns(project: string | null) {
  return useQuery({
    queryKey: keys.summaries("hasTurns", project),
    queryFn: async () =>
      (await dataOf(commands.findTurns("", { project, since: null, lastCall: null }, NO_ROWS, null))).total >
      0,
  }).data;
}

/** Says why the scope has no turns, and offers the one step that changes that. */
export function NoTurns() {
  const { project, since } = useScope();
  const state = useImportState().data;
  const importing = useImportProgress();
  const [earlier, elsewhere] = [useHasTurns(project), useHasTurns(null)];
  if (importing) return <LoadingState>Turns appear here as they are read…</LoadingState>;
  if (!state || earlier === undefined || elsewhere === undefined)
    return <LoadingState>Reading the turns…</LoadingState>;

  if (earlier && since) {
    return (
      <EmptyState
        icon={CalendarClock}
        title={`No turns ${rangeLabel(since).replace("Last", "in the last").toLowerCase()}`}
        actions={<Button onClick={() => setSince(null)}>Show all time</Button>}
      >
        Scry has turns from before that.
      </EmptyState>
    );
  }
  if (state.following.length === 0) {
    return (
      <EmptyState icon={ListTree} title="See which agent made each call" actions={<ImportButtons filled />}>
        <WhatIsRead />
      </EmptyState>
    );
  }
  if (project && elsewhere) {
    const showAll = () => setScope({ project: null, since: null });
    return (
      <EmptyState
        icon={Folders}
        title={`No turns in ${baseName(project)}`}
        actions={<Button onClick={showAll}>Show all projects</Button>}
      >
        Scry has turns from other folders.
      </EmptyState>
    );
  }
  return (
    <EmptyState
      icon={ListTree}
      title="Waiting for the first turn"
      actions={<Button onClick={() => showSettings("history")}>Open Settings</Button>}
    >
      Scry follows {state.following.join(" and ")}, and has found no conversation there yet. Give your client
      a prompt, and it appears here.
    </EmptyState>
  );
}
