import { Pause } from "lucide-react";
import { commands } from "../bindings";
import { Segmented } from "../components/Segmented";
import { useActions } from "../lib/actions/registry";
import { announceFailure } from "../lib/announce";
import { dataOf } from "../lib/data/ipc";
import { useCallCount, useRecordingState } from "../lib/data/queries";
import { formatCount } from "../lib/format/quantities";
import { pauseAt, resume, useScope } from "../lib/navigation/scope";

export function LiveSwitch() {
  const scope = useScope();
  const paused = scope.lastCall != null;
  const recording = (useRecordingState().data?.running ?? 0) > 0;
  const shown = useCallCount("", scope, paused);
  const live = useCallCount("", { ...scope, lastCall: null }, paused);
  const known = paused && shown.data && live.data && !shown.isPlaceholderData;
  const waiting = known ? live.data.total - shown.data.total : 0;

  function pause() {
    dataOf(commands.countCalls("", scope, null))
      .then(({ lastCall }) => pauseAt(lastCall))
      .catch(announceFailure("pause"));
  }
  useActions("View", [
    paused
      ? { label: "Resume live updates", keys: ["p"], hint: "Resume", run: resume }
      : { label: "Pause live updates", keys: ["p"], hint: "Pause", run: pause },
  ]);

  return (
    <Segmented
      label="Live updates"
      value={paused ? "paused" : "live"}
      onChange={(value) => (value === "live" ? resume() : pause())}
      options={[
        {
          value: "live",
          label: (
            <>
              <span className="live-dot" data-recording={recording} />
              Live
            </>
          ),
        },
        {
          value: "paused",
          title: "Holds the view still. Recording goes on.",
          label: (
            <>
              <Pause />
              {paused ? "Paused" : "Pause"}
              {waiting > 0 && <span className="muted number">{formatCount(waiting)} waiting</span>}
            </>
          ),
        },
      ]}
    />
  );
}
