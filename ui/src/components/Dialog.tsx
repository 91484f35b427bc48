import * as Radix from "@radix-ui/react-dialog";
import { X } from "lucide-react";
import type { ReactNode } from "react";
import { InDialog } from "../lib/actions/registry";
import { IconButton } from "./Button";
import { useFocusReturn } from "./useFocusReturn";
import "./Menu.css";
import "./Dialog.css";

interface DialogProps {
  title: string;
  onClose: () => void;
  /** Go at the foot, on the right. */
  buttons?: ReactNode;
  children: ReactNode;
}

/** Open while it is mounted. Only the keys that its children declare work meanwhile. */
export function Dialog({ title, onClose, buttons, children }: DialogProps) {
  const returnFocus = useFocusReturn();
  return (
    <Radix.Root open onOpenChange={onClose}>
      <Radix.Portal>
        <Radix.Overlay className="dialog-overlay" />
        <Radix.Content
          className="popover dialog"
          aria-describedby={undefined}
          onCloseAutoFocus={returnFocus}
          // The second click of the double click that opened it would land here.
          onPointerDownOutside={(event) => event.preventDefault()}
        >
          <Radix.Title>{title}</Radix.Title>
          <InDialog value>
            <div className="dialog-body">{children}</div>
            {buttons && <div className="dialog-buttons">{buttons}</div>}
          </InDialog>
          <IconButton icon={X} label="Close" chord="esc" className="dialog-close" onClick={onClose} />
        </Radix.Content>
      </Radix.Portal>
    </Radix.Root>
  );
}
