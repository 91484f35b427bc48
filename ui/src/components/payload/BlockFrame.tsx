import type { ComponentProps, ReactNode } from "react";
import "./BlockFrame.css";

interface BlockFrameProps extends ComponentProps<"section"> {
  label: string;
  /** A size or a count, after the label. */
  note?: string;
  tools?: ReactNode;
}

export function BlockFrame({ label, note, tools, children, ...rest }: BlockFrameProps) {
  return (
    <section className="block" aria-label={label} {...rest}>
      <header className="block-head">
        <span className="truncate" data-tooltip={label}>
          {label}
        </span>
        {note && <span className="muted number">{note}</span>}
        <div className="block-tools">{tools}</div>
      </header>
      {children}
    </section>
  );
}
