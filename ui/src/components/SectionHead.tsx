import type { ReactNode } from "react";
import "./SectionHead.css";

interface SectionHeadProps {
  title: string;
  /** Grey words after the title. */
  note?: ReactNode;
  /** Goes to the right edge. */
  children?: ReactNode;
}

export function SectionHead({ title, note, children }: SectionHeadProps) {
  return (
    <header className="section-head">
      <h2>{title}</h2>
      {note !== undefined && <span className="section-head-note truncate">{note}</span>}
      {children && <div className="section-head-end">{children}</div>}
    </header>
  );
}
