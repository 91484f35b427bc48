import { type ReactNode, useId } from "react";
import { Checkbox } from "../../components/Checkbox";

interface CheckboxRowProps {
  checked: boolean;
  onChange: (checked: boolean) => void;
  note?: string;
  children: ReactNode;
}

export function CheckboxRow({ checked, onChange, note, children }: CheckboxRowProps) {
  const id = useId();
  return (
    <div className="checkbox-row">
      <Checkbox id={id} checked={checked} onChange={onChange} />
      <label htmlFor={id} className="truncate">
        {children}
      </label>
      {note && <span className="muted number push-right">{note}</span>}
    </div>
  );
}
