import { notifyManager } from "@tanstack/react-query";
import { useSyncExternalStore } from "react";
import { Button } from "../components/Button";
import { useActions } from "../lib/actions/registry";
import { isStopped, queryClient, readStoppedAgain } from "../lib/data/client";
import { useSlowReads } from "../lib/data/stopping";
import "./SlowReads.css";

const cache = queryClient.getQueryCache();
const subscribe = (onChange: () => void) => cache.subscribe(notifyManager.batchCalls(onChange));
const anyStopped = () => cache.getAll().some((query) => isStopped(query) && query.isActive());

/** Lies over the foot of the screen, so that no row moves when it comes and goes. */
export function SlowReads() {
  const { stops } = useSlowReads();
  const stopped = useSyncExternalStore(subscribe, anyStopped);
  const slow = stops.length > 0;
  function stopAll() {
    for (const stop of stops) stop();
  }
  useActions("View", [
    { label: "Stop the query", keys: ["mod+."], run: stopAll, disabled: !slow },
    { label: "Run the stopped query again", run: readStoppedAgain, disabled: !stopped },
  ]);
  if (!slow && !stopped) return null;

  return (
    <div className="slow-reads" role="status">
      {slow ? "Still reading the calls…" : "Stopped, so this view is not up to date."}
      {slow ? (
        <Button chord="mod+." onClick={stopAll}>
          Stop
        </Button>
      ) : (
        <Button onClick={readStoppedAgain}>Run again</Button>
      )}
    </div>
  );
}
