import type { ReactNode } from "react";
import { SectionHead } from "./SectionHead";
import "./Pane.css";

/** The detail to the right of a list. */
export function Pane({ label, wide, children }: { label: string; wide?: boolean; children: ReactNode }) {
  return (
    <aside className="pane" data-wide={wide} aria-label={label}>
      {children}
    </aside>
  );
}

/** Labelled values. A row with no value is left out. */
export function Facts({ title, rows }: { title: string; rows: Record<string, ReactNode> }) {
  return (
    <section className="pane-section" aria-label={title}>
      <SectionHead title={title} />
      <dl className="facts">
        {Object.entries(rows).map(
          ([label, value]) =>
            value && (
              <div key={label}>
                <dt>{label}</dt>
                <dd>{value}</dd>
              </div>
            ),
        )}
      </dl>
    </section>
  );
}
