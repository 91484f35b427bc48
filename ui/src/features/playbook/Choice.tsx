import { ChevronDown } from "lucide-react";
import { Button } from "../../components/Button";
import { Menu, MenuItem } from "../../components/Menu";

interface ChoiceProps<Value> {
  label: string;
  value: Value;
  options: readonly (readonly [Value, string])[];
  onChange: (value: Value) => void;
}

/** A label, with a menu at the right edge. */
export function Choice<Value>({ label, value, options, onChange }: ChoiceProps<Value>) {
  const trigger = (
    <Button className="push-right" name={label}>
      <span className="truncate">{options.find(([option]) => option === value)?.[1] ?? String(value)}</span>
      <ChevronDown />
    </Button>
  );
  return (
    <div className="checkbox-row choice">
      <span>{label}</span>
      <Menu trigger={trigger} align="end">
        {options.map(([option, text]) => (
          <MenuItem key={String(option)} checked={option === value} onSelect={() => onChange(option)}>
            {text}
          </MenuItem>
        ))}
      </Menu>
    </div>
  );
}
