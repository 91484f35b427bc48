import type { LucideIcon } from "lucide-react";
import type { ComponentProps } from "react";
import { type Chord, chordLabel } from "../actions/chord";
import { KeyCap } from "./KeyCap";
import "./Button.css";

interface ButtonProps extends ComponentProps<"button"> {
  /** A screen has at most one `filled` button. */
  variant?: "outline" | "filled" | "ghost" | "link";
  icon?: LucideIcon;
  /** Only shown; `useActions` binds it. */
  chord?: Chord;
}

export function Button({
  variant = "outline",
  icon: Icon,
  chord,
  className,
  children,
  ...rest
}: ButtonProps) {
  return (
    <button type="button" className={`button ${className ?? ""}`} data-variant={variant} {...rest}>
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
}

export function IconButton({ icon: Icon, label, chord, className, ...rest }: IconButtonProps) {
  return (
    <button
      type="button"
      className={`icon-button ${className ?? ""}`}
      aria-label={label}
      title={chord ? `${label} (${chordLabel(chord)})` : label}
      {...rest}
    >
      <Icon />
    </button>
  );
}
