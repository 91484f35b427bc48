import { type ReactNode, useId } from "react";
import "./forms.css";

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
