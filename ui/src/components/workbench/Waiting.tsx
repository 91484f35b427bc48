import type { BenchKey } from "../../bindings";
import { useServerStatus } from "../../lib/workbench/control";

/** The call that is under way on a server, with its latest progress. */
export function Waiting({ server }: { server: BenchKey }) {
  const bench = useServerStatus(server);
  const { progress, total, message } = bench?.progress ?? {};
  const count = progress != null && (total ? `${progress} of ${total}` : `${progress}`);
  const words = bench?.questions.length ? "Waiting for your answer…" : "Waiting for the server…";
  return (
    <div className="waiting pane-note" role="status">
      <p>{[count, message].filter(Boolean).join(" · ") || words}</p>
      {progress != null && !!total && <progress value={progress} max={total} />}
    </div>
  );
}
