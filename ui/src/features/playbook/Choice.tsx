import { Select } from "../../components/Select";

interface ChoiceProps<Value> {
  label: string;
  value: Value;
  options: readonly (readonly [Value, string])[];
  onChange: (value: Value) => void;
}

/** A label, with a select at the right edge. */
export function Choice<Value>({ label, value, options, onChange }: ChoiceProps<Value>) {
  return (
    <div className="checkbox-row choice">
      <span>{label}</span>
      <Select
        className="push-right"
        name={label}
        label={label}
        align="end"
        placeholder={String(value)}
        value={value}
        options={options.map(([value, label]) => ({ value, label }))}
        onChange={onChange}
      />
    </div>
  );
}
