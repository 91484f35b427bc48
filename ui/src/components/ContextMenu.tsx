import * as Radix from "@radix-ui/react-context-menu";
import type { ReactElement, ReactNode } from "react";
import { MenuItemKind } from "./Menu";

interface ContextMenuProps {
  label: string;
  /** `MenuItem`s and `MenuSeparator`s. */
  items: ReactNode;
  /** What takes the right click. Give a long list one menu, and let its rows choose the subject. */
  children: ReactElement;
  disabled?: boolean;
  onOpenChange?: (open: boolean) => void;
}

export function ContextMenu({ label, items, children, disabled, onOpenChange }: ContextMenuProps) {
  return (
    <Radix.Root modal={false} onOpenChange={onOpenChange}>
      <Radix.Trigger asChild disabled={disabled}>
        {children}
      </Radix.Trigger>
      <Radix.Portal>
        <Radix.Content className="popover menu" aria-label={label} collisionPadding={8} loop>
          <MenuItemKind value={Radix.Item}>{items}</MenuItemKind>
        </Radix.Content>
      </Radix.Portal>
    </Radix.Root>
  );
}
