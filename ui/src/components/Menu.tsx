import * as Dropdown from "@radix-ui/react-dropdown-menu";
import { Check, type LucideIcon } from "lucide-react";
import { type ComponentType, createContext, type ReactElement, type ReactNode, use } from "react";
import type { Chord } from "../lib/actions/chord";
import { KeyCap } from "./KeyCap";
import "./Menu.css";

interface MenuProps {
  trigger: ReactElement;
  align?: "start" | "end";
  children: ReactNode;
}

/** Actions under a button. For a choice of one value, use `Select`. */
export function Menu({ trigger, align = "start", children }: MenuProps) {
  return (
    <Dropdown.Root modal={false}>
      <Dropdown.Trigger asChild>{trigger}</Dropdown.Trigger>
      <Dropdown.Portal>
        <Dropdown.Content className="popover menu" align={align} sideOffset={4} collisionPadding={8} loop>
          {children}
        </Dropdown.Content>
      </Dropdown.Portal>
    </Dropdown.Root>
  );
}

/** Lets the same items stand in a `Menu` and in a `ContextMenu`. */
export const MenuItemKind = createContext<ComponentType<Dropdown.DropdownMenuItemProps>>(Dropdown.Item);

interface MenuItemProps {
  /** Set on every item of a choice. */
  checked?: boolean;
  icon?: LucideIcon;
  /** Only shown; `useActions` binds it. */
  chord?: Chord;
  disabled?: boolean;
  onSelect: () => void;
  children: ReactNode;
}

export function MenuItem({ checked, icon: Icon, chord, disabled, onSelect, children }: MenuItemProps) {
  const Item = use(MenuItemKind);
  const choice = checked === undefined ? {} : { role: "menuitemradio", "aria-checked": checked };
  return (
    <Item className="menu-item" disabled={disabled} onSelect={() => onSelect()} {...choice}>
      {Icon ? <Icon /> : <Check visibility={checked ? "visible" : "hidden"} />}
      {children}
      {chord && <KeyCap chord={chord} />}
    </Item>
  );
}

export function MenuSeparator() {
  return <hr className="menu-separator" />;
}
