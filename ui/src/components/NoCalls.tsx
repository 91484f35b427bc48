import { CalendarClock, Pause, Plug, Radio, Swords } from "lucide-react";
import { useCallCount, useProjects, useRecordingState } from "../lib/data/queries";
import { baseName } from "../lib/format/paths";
import { countOf } from "../lib/format/quantities";
import { useImportProgress } from "../lib/imports/state";
import { playDemo } from "../lib/navigation/links";
import { goTo } from "../lib/navigation/location";
import { rangeLabel } from "../lib/navigation/ranges";
import { resume, setProject, setSince, useScope } from "../lib/navigation/scope";
import { Button } from "./Button";
import { EmptyState, LoadingState } from "./EmptyState";

/** Says why the scope has no calls, and offers the one step that changes that. */
export function NoCalls() {
  const scope = useScope();
  const { project } = scope;
  const recording = useRecordingState().data;
  const projects = useProjects().data;
  const ever = useCallCount("", { ...scope, since: null }).data;
  const importing = useImportProgress();
  if (importing) return <LoadingState>Calls appear here as they are read…</LoadingState>;
  if (!recording || !ever) return <div className="empty-state" />;

  if (scope.lastCall != null) {
    return (
      <EmptyState
        icon={Pause}
        title="Paused, with no calls to show"
        actions={
          <Button chord="p" onClick={resume}>
            Resume
          </Button>
        }
      >
        Recording goes on while the view is paused.
      </EmptyState>
    );
  }
  if (ever.total > 0 && scope.since) {
    return (
      <EmptyState
        icon={CalendarClock}
        title={`No calls ${rangeLabel(scope.since).replace("Last", "in the last").toLowerCase()}`}
        actions={<Button onClick={() => setSince(null)}>Show all time</Button>}
      >
        Scry has {countOf(ever.total, "call")} from before that.
      </EmptyState>
    );
  }

  const elsewhere = project && recording.calls > 0 && (
    <Button onClick={() => setProject(null)}>Show all projects</Button>
  );
  const demo = (
    <Button
      icon={Swords}
      data-tooltip="Each move is a real MCP call. It needs no client, key or network"
      onClick={playDemo}
    >
      Play a game to see real calls
    </Button>
  );
  const wrapped = project
    ? projects?.some(({ path, wrapped }) => path === project && wrapped)
    : recording.wrapped;
  return wrapped ? (
    <EmptyState
      icon={Radio}
      title="Waiting for the first call"
      actions={
        <>
          {demo}
          {elsewhere}
        </>
      }
    >
      Restart your MCP client so that it starts the wrapped servers, then use it as always. Each call appears
      here as it is made.
    </EmptyState>
  ) : (
    <EmptyState
      icon={Plug}
      title={project ? `Nothing is wrapped in ${baseName(project)}` : "Nothing is wrapped yet"}
      actions={
        <>
          <Button variant="filled" onClick={() => goTo("setup")}>
            Open Setup
          </Button>
          {demo}
          {elsewhere}
        </>
      }
    >
      Scry records a server once its config entry is wrapped. Setup shows the change before it is made.
    </EmptyState>
  );
}
