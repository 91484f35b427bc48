import * as Radix from "@radix-ui/react-select";
import { Check, ChevronDown, ChevronUp } from "lucide-react";
import { type ComponentProps, type ReactNode, useState } from "react";
import { Button } from "./Button";
import "./Menu.css";
import "./Select.css";

export interface Option<Value> {
  value: Value;
  label: ReactNode;
  /** Grey words after the label, in the list only. */
  note?: ReactNode;
  disabled?: boolean;
}

interface SelectProps<Value> extends Omit<ComponentProps<typeof Button>, "value" | "onChange" | "children"> {
  /** Its name for a screen reader. */
  label: string;
  /** Of any type. It is found among the options by `Object.is`. */
  value: Value;
  options: readonly Option<Value>[];
  onChange: (value: Value) => void;
  /** Shown while no option has the value. */
  placeholder?: string;
  align?: "start" | "end";
}

export function Select<Value>(props: SelectProps<Value>) {
  const { label, value, options, onChange, placeholder = "Choose", align, className = "", ...button } = props;
  const [open, setOpen] = useState(false);
  const at = options.findIndex((option) => Object.is(option.value, value));
  function choose(index: string) {
    const option = options[Number(index)];
    // While it is closed, letters are the screen's keys and must not choose.
    if (open && option) onChange(option.value);
  }
  return (
    <Radix.Root
      open={open}
      onOpenChange={setOpen}
      value={at === -1 ? "" : String(at)}
      onValueChange={choose}
      disabled={button.disabled}
    >
      <Radix.Trigger asChild>
        <Button className={`select ${className}`} aria-label={label} {...button}>
          <span className="truncate">{options[at]?.label ?? placeholder}</span>
          <ChevronDown />
        </Button>
      </Radix.Trigger>
      {open && (
        <Radix.Portal>
          <Radix.Content
            className="popover menu select-list"
            aria-label={label}
            position="popper"
            align={align}
            sideOffset={4}
            collisionPadding={8}
          >
            <Radix.ScrollUpButton className="select-more">
              <ChevronUp />
            </Radix.ScrollUpButton>
            <Radix.Viewport>
              {options.map((option, index) => (
                <Radix.Item
                  key={index}
                  className="menu-item"
                  value={String(index)}
                  disabled={option.disabled}
                >
                  <Check visibility={index === at ? "visible" : "hidden"} />
                  <Radix.ItemText>{option.label}</Radix.ItemText>
                  {option.note && <span className="muted small truncate">{option.note}</span>}
                </Radix.Item>
              ))}
            </Radix.Viewport>
            <Radix.ScrollDownButton className="select-more">
              <ChevronDown />
            </Radix.ScrollDownButton>
          </Radix.Content>
        </Radix.Portal>
      )}
    </Radix.Root>
  );
}
