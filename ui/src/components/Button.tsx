import type { LucideIcon } from "lucide-react";
import type { ComponentProps, KeyboardEvent } from "react";
import { type Chord, chordLabel } from "../lib/actions/chord";
import { KeyCap } from "./KeyCap";
import "./Button.css";

interface ButtonProps extends ComponentProps<"button"> {
  /** A screen has at most one `filled` button. */
  variant?: "outline" | "filled" | "ghost" | "link";
  icon?: LucideIcon;
  /** Only shown; `useActions` binds it. */
  chord?: Chord;
  /** For a button that writes or confirms: the second click of a double click does nothing. */
  once?: boolean;
}

/** A held Enter would click again and again, also on what its first click opened. */
function ignoreHeldEnter(event: KeyboardEvent) {
  if (event.repeat && event.key === "Enter") event.preventDefault();
}

function clickHandler(once: boolean | undefined, onClick: ButtonProps["onClick"]): ButtonProps["onClick"] {
  return (event) => (once && event.detail > 1 ? event.preventDefault() : onClick?.(event));
}

export function Button({
  variant = "outline",
  icon: Icon,
  chord,
  className,
  children,
  once,
  onClick,
  ...rest
}: ButtonProps) {
  return (
    <button
      type="button"
      className={`button ${className ?? ""}`}
      data-variant={variant}
      onKeyDownCapture={ignoreHeldEnter}
      onClick={clickHandler(once, onClick)}
      {...rest}
    >
      {Icon && <Icon />}
      {children}
      {chord && <KeyCap chord={chord} />}
    </button>
  );
}

interface IconButtonProps extends ComponentProps<"button"> {
  icon: LucideIcon;
  label: string;
  chord?: Chord;
  once?: boolean;
}

export function IconButton({ icon: Icon, label, chord, className, once, onClick, ...rest }: IconButtonProps) {
  return (
    <button
      type="button"
      className={`icon-button ${className ?? ""}`}
      aria-label={label}
      data-tooltip={chord ? `${label} (${chordLabel(chord)})` : label}
      onKeyDownCapture={ignoreHeldEnter}
      onClick={clickHandler(once, onClick)}
      {...rest}
    >
      <Icon />
    </button>
  );
}
