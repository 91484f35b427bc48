import type { ReactNode } from "react";
import { SplitPane } from "../../components/SplitPane";

interface PlaybookPanesProps {
  controls: ReactNode;
  summary: ReactNode;
  /** The preview or the diff. */
  children: ReactNode;
}

export function PlaybookPanes({ controls, summary, children }: PlaybookPanesProps) {
  const side = (
    <aside className="playbook-side" aria-label="Summary">
      {summary}
    </aside>
  );
  return (
    <SplitPane
      id="playbook.controls"
      label="Resize the limits"
      className="playbook-panes"
      side={controls}
      sideAt="left"
      size="21%"
      min={200}
      minMain={520}
    >
      <SplitPane
        id="playbook.summary"
        label="Resize the summary"
        side={side}
        size="30%"
        min={200}
        minMain={320}
      >
        {children}
      </SplitPane>
    </SplitPane>
  );
}
