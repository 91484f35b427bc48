import { useState } from "react";

/** For a dialog's `onCloseAutoFocus`. Radix itself returns the focus only to a trigger of its own. */
export function useFocusReturn() {
  const [origin] = useState(() => {
    // A menu's item goes with its menu, and the menu's button stays.
    const button = document.activeElement?.closest("[role=menu]")?.getAttribute("aria-labelledby");
    return button ? document.getElementById(button) : document.activeElement;
  });
  return (event: Event) => {
    event.preventDefault();
    if (origin instanceof HTMLElement && document.activeElement === document.body) origin.focus();
  };
}
