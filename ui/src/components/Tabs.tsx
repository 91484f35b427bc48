import * as Radix from "@radix-ui/react-tabs";
import type { ComponentProps, ReactNode } from "react";
import "./Tabs.css";

export interface Tab<Value> {
  value: Value;
  label: string;
  /** A count or a mark after the label. */
  badge?: ReactNode;
}

interface TabsProps<Value> {
  label: string;
  value: Value;
  tabs: readonly Tab<Value>[];
  onChange: (value: Value) => void;
  className?: string;
  /** The open tab's content. Leave it out where the screen lays that out itself. */
  children?: ReactNode;
  /** For the element that holds the content. */
  panel?: ComponentProps<"div">;
}

export function Tabs<Value extends string>(props: TabsProps<Value>) {
  const { label, value, tabs, onChange, className = "", children, panel } = props;
  const hasPanel = children !== undefined;
  return (
    <Radix.Root
      className={`tabs ${className}`}
      value={value}
      onValueChange={(next) => onChange(next as Value)}
    >
      <Radix.List aria-label={label}>
        {tabs.map((tab) => (
          <Radix.Trigger
            key={tab.value}
            value={tab.value}
            {...(!(hasPanel && tab.value === value) && { "aria-controls": undefined })}
          >
            {tab.label} {tab.badge}
          </Radix.Trigger>
        ))}
      </Radix.List>
      {hasPanel && (
        <Radix.Content key={value} value={value} {...panel}>
          {children}
        </Radix.Content>
      )}
    </Radix.Root>
  );
}
