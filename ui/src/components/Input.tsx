import { type ComponentProps, type KeyboardEvent, useImperativeHandle, useLayoutEffect, useRef } from "react";
import "./Input.css";

type Props<Tag extends "input" | "textarea"> = Omit<ComponentProps<Tag>, "onChange" | "value"> & {
  value: string;
  onChange: (text: string) => void;
  /** For text that a program reads. */
  mono?: boolean;
  /** No edge of its own, for a field inside a box that has one. */
  bare?: boolean;
};

const PLAIN = { spellCheck: false, autoCapitalize: "off", autoCorrect: "off", autoComplete: "off" };

const classOf = (bare?: boolean, mono?: boolean, own?: string) =>
  [!bare && "text-input", mono && "mono", own].filter(Boolean).join(" ");

/** Esc leaves a field, so that single keys work again, unless its owner has another use for it. */
function leavingOnEscape<Field extends HTMLElement>(own?: (event: KeyboardEvent<Field>) => void) {
  return (event: KeyboardEvent<Field>) => {
    own?.(event);
    if (event.key === "Escape" && !event.defaultPrevented && !event.nativeEvent.isComposing)
      event.currentTarget.blur();
  };
}

/** One line of text. */
export function Input({ onChange, onKeyDown, mono, bare, className, ...rest }: Props<"input">) {
  return (
    <input
      className={classOf(bare, mono, className)}
      {...PLAIN}
      onChange={({ target }) => onChange(target.value)}
      onKeyDown={leavingOnEscape(onKeyDown)}
      {...rest}
    />
  );
}

/** Lines of text, `mono` unless told otherwise. It grows with them. */
export function TextArea({
  value,
  onChange,
  onKeyDown,
  mono = true,
  bare,
  className,
  ref,
  ...rest
}: Props<"textarea">) {
  const field = useRef<HTMLTextAreaElement>(null);
  useImperativeHandle(ref, () => field.current as HTMLTextAreaElement);
  useLayoutEffect(() => {
    if (!field.current) return;
    field.current.style.height = "auto";
    if (value) field.current.style.height = `${field.current.scrollHeight + 2}px`;
  }, [value]);
  return (
    <textarea
      ref={field}
      className={classOf(bare, mono, className)}
      rows={1}
      {...PLAIN}
      value={value}
      onChange={({ target }) => onChange(target.value)}
      onKeyDown={leavingOnEscape(onKeyDown)}
      {...rest}
    />
  );
}
