import { useEffect, useRef } from "react";
import type { ServerKey } from "../../../bindings";
import { OutcomeView } from "../../../components/workbench/OutcomeView";
import { Waiting } from "../../../components/workbench/Waiting";
import { useLog } from "../../../lib/workbench/queries";
import { useWorkbench } from "../../../lib/workbench/state";
import { LogBlock } from "../Log";

export function ResultPanel({ server, slot }: { server: ServerKey; slot: string }) {
  const { results, calling } = useWorkbench(server);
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
    <section ref={panel} className="workbench-result" aria-label="Result">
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
