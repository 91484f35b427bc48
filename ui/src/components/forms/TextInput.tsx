import { type ComponentProps, type ReactNode, useId, useLayoutEffect, useRef } from "react";
import "./forms.css";

interface TextInputProps extends Omit<ComponentProps<"textarea">, "onChange" | "value"> {
  value: string;
  onChange: (text: string) => void;
}

/** Grows with its text. Esc leaves it, so that single keys work again. */
export function TextInput({ value, onChange, ...rest }: TextInputProps) {
  const field = useRef<HTMLTextAreaElement>(null);
  useLayoutEffect(() => {
    if (!field.current) return;
    field.current.style.height = "auto";
    if (value) field.current.style.height = `${field.current.scrollHeight + 2}px`;
  }, [value]);
  return (
    <textarea
      ref={field}
      className="text-input mono"
      rows={1}
      spellCheck={false}
      autoCapitalize="off"
      value={value}
      onChange={(event) => onChange(event.target.value)}
      onKeyDown={(event) => event.key === "Escape" && event.currentTarget.blur()}
      {...rest}
    />
  );
}

interface LabelledProps {
  label: string;
  note?: ReactNode;
  fault?: string | false;
  /** Makes the control, with the id that the label points to. */
  children: (id: string) => ReactNode;
}

export function Labelled({ label, note, fault, children }: LabelledProps) {
  const id = useId();
  return (
    <div className="field" data-invalid={Boolean(fault)}>
      <label htmlFor={id}>{label}</label>
      {children(id)}
      {fault && <p className="field-fault">{fault}</p>}
      {note && <p className="field-note">{note}</p>}
    </div>
  );
}
