import type { ReactNode } from "react";
import { Banner } from "../../../components/Banner";
import { Button } from "../../../components/Button";

/** A short pane would hide what comes below the form. */
export const reveal = (element: HTMLElement | null) => void element?.scrollIntoView({ block: "nearest" });

interface ConsentProps {
  /** Why it asks. */
  children: ReactNode;
  disabled?: boolean;
  onSend: () => void;
  onDecline: () => void;
}

/** Asks before calls that may write are sent again. */
export function Consent({ children, disabled, onSend, onDecline }: ConsentProps) {
  return (
    <Banner tone="warn">
      <p>{children}</p>
      <div ref={reveal} className="form-row replay-consent">
        <Button once disabled={disabled} onClick={onSend}>
          Send anyway
        </Button>
        <Button variant="ghost" onClick={onDecline}>
          Don’t send
        </Button>
      </div>
    </Banner>
  );
}
