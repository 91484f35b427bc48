import type { ComponentProps } from "react";
import "./PickRow.css";

function reveal(row: HTMLElement | null) {
  row?.scrollIntoView({ block: "nearest" });
  // When keys move through the list that has the focus, a screen reader follows.
  if (
    document.activeElement?.matches(".pick-row") &&
    row?.parentElement === document.activeElement.parentElement
  )
    row?.focus();
}

interface PickRowProps extends ComponentProps<"button"> {
  current: boolean;
  /** Whether it scrolls into view on becoming current. A virtual list does that itself. */
  reveals?: boolean;
}

/** A row of a `.pick-list`, whose current row is shown in detail beside it. */
export function PickRow({ current, reveals = true, className = "", ...rest }: PickRowProps) {
  return (
    <button
      type="button"
      ref={current && reveals ? reveal : undefined}
      className={`pick-row ${className}`}
      aria-current={current}
      {...rest}
    />
  );
}
