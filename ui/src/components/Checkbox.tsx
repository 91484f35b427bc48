import * as Radix from "@radix-ui/react-checkbox";
import { Check, Minus } from "lucide-react";
import "./Checkbox.css";

interface CheckboxProps extends Omit<Radix.CheckboxProps, "onChange" | "onCheckedChange"> {
  checked: boolean | "indeterminate";
  onChange: (checked: boolean) => void;
}

/** Name it with `aria-label`, or with `id` and a `<label>`. */
export function Checkbox({ checked, onChange, ...rest }: CheckboxProps) {
  return (
    <Radix.Root
      className="checkbox"
      checked={checked}
      onCheckedChange={(next) => onChange(next === true)}
      {...rest}
    >
      <Radix.Indicator asChild>{checked === "indeterminate" ? <Minus /> : <Check />}</Radix.Indicator>
    </Radix.Root>
  );
}
