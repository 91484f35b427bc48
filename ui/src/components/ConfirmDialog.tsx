import * as Radix from "@radix-ui/react-alert-dialog";
import { type Confirmation, useConfirmation } from "../lib/confirm";
import { Button } from "./Button";
import { useFocusReturn } from "./useFocusReturn";
import "./Menu.css";
import "./Dialog.css";

function Question({ title, body, action, answer }: Confirmation & { answer: (confirmed: boolean) => void }) {
  const returnFocus = useFocusReturn();
  return (
    <Radix.Root open onOpenChange={() => answer(false)}>
      <Radix.Portal>
        <Radix.Overlay className="dialog-overlay" />
        <Radix.Content className="popover dialog" onCloseAutoFocus={returnFocus}>
          <Radix.Title>{title}</Radix.Title>
          <Radix.Description asChild>
            <div className="dialog-body">{body}</div>
          </Radix.Description>
          <div className="dialog-buttons">
            <Radix.Cancel asChild>
              <Button once>Cancel</Button>
            </Radix.Cancel>
            <Button once className="tone-error" onClick={() => answer(true)}>
              {action}
            </Button>
          </div>
        </Radix.Content>
      </Radix.Portal>
    </Radix.Root>
  );
}

/** Shows what `confirm` asks. The focus starts on Cancel. */
export function ConfirmDialog() {
  const { asked } = useConfirmation();
  return asked && <Question {...asked} />;
}
