import * as RadioGroup from "@radix-ui/react-radio-group";
import type { ReactNode } from "react";
import "./Segmented.css";

interface SegmentedProps<Value extends string> {
  label: string;
  value: Value;
  options: readonly { value: Value; label: ReactNode; title?: string }[];
  onChange: (value: Value) => void;
  compact?: boolean;
}

export function Segmented<Value extends string>(props: SegmentedProps<Value>) {
  return (
    <RadioGroup.Root
      className="segmented"
      data-compact={props.compact}
      aria-label={props.label}
      orientation="horizontal"
      value={props.value}
      onValueChange={(value) => props.onChange(value as Value)}
    >
      {props.options.map(({ value, label, title }) => (
        <RadioGroup.Item key={value} value={value} data-tooltip={title}>
          {label}
        </RadioGroup.Item>
      ))}
    </RadioGroup.Root>
  );
}
