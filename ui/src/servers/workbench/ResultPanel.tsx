import { useEffect, useRef } from "react";
import type { BenchKey, ServerKey } from "../../bindings";
import { OutcomeView } from "../../replay/OutcomeView";
import { useBench } from "../bench";
import { useDesk } from "../desk";
import { LogBlock } from "../Log";
import { useLog } from "../queries";

/** The call that is under way on a server, with its latest progress. */
export function Waiting({ server }: { server: BenchKey }) {
  const bench = useBench(server);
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

export function ResultPanel({ server, slot }: { server: ServerKey; slot: string }) {
  const { results, calling } = useDesk(server);
  const panel = useRef<HTMLElement>(null);
  const pending = calling?.slot === slot ? calling : undefined;
  const result = results[slot];
  const lines = useLog(server, (pending ?? result)?.loggedBefore ?? Number.POSITIVE_INFINITY).slice(-100);
  const log = lines.length > 0 && <LogBlock label="Output since this call" lines={lines} />;

  // In a narrow window the result is below the form.
  const shown = useRef(result);
  useEffect(() => {
    if (shown.current !== result) panel.current?.scrollIntoView({ block: "nearest" });
    shown.current = result;
  }, [result]);

  return (
    <section ref={panel} className="call-outcome" aria-label="Result">
      {result && !pending ? (
        <OutcomeView outcome={result.outcome} diffs={result.diff && { "Since the call before": result.diff }}>
          {log}
        </OutcomeView>
      ) : (
        <>
          <header className="half-head">
            <h3>Result</h3>
          </header>
          <div className="half-body">
            {pending ? <Waiting server={server} /> : <p className="pane-note">Nothing has been sent yet.</p>}
            {log}
          </div>
        </>
      )}
    </section>
  );
}
