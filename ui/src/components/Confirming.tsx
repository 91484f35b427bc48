import { useState } from "react";
import { Button } from "./Button";

/** A button for what cannot be undone. It asks in its own place. */
export function Confirming({ label, question, run }: { label: string; question: string; run: () => void }) {
  const [asking, setAsking] = useState(false);
  return (
    <Button
      once
      className={asking ? "tone-error" : undefined}
      onBlur={() => setAsking(false)}
      onClick={({ currentTarget }) => {
        currentTarget.focus();
        if (asking) run();
        setAsking(!asking);
      }}
    >
      {asking ? question : label}
    </Button>
  );
}
