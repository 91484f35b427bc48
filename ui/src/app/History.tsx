import { ArrowLeft, ArrowRight } from "lucide-react";
import { useEffect } from "react";
import { IconButton } from "../components/Button";
import { isMac } from "../lib/actions/chord";
import { isOverlayOpen } from "../lib/actions/hotkeys";
import { useActions } from "../lib/actions/registry";
import { history, useLocation } from "../lib/navigation/location";

const [BACK, FORWARD] = isMac ? ["mod+[", "mod+]"] : ["alt+left", "alt+right"];
const MOUSE_STEPS: Record<number, number> = { 3: -1, 4: 1 };

function onMouseUp(event: MouseEvent) {
  const step = MOUSE_STEPS[event.button];
  if (!step) return;
  event.preventDefault();
  if (!isOverlayOpen()) history.go(step);
}

/** Back and Forward, by button, key, palette and the mouse's own buttons. */
export function History() {
  const canGoBack = useLocation((location) => location.canGoBack);
  const canGoForward = useLocation((location) => location.canGoForward);
  const back = () => history.back();
  const forward = () => history.forward();
  useActions("Go to", [
    { label: "Back", keys: [BACK], run: back, disabled: !canGoBack },
    { label: "Forward", keys: [FORWARD], run: forward, disabled: !canGoForward },
  ]);
  useEffect(() => {
    window.addEventListener("mouseup", onMouseUp);
    return () => window.removeEventListener("mouseup", onMouseUp);
  }, []);
  return (
    <div className="history">
      <IconButton icon={ArrowLeft} label="Back" chord={BACK} disabled={!canGoBack} onClick={back} />
      <IconButton
        icon={ArrowRight}
        label="Forward"
        chord={FORWARD}
        disabled={!canGoForward}
        onClick={forward}
      />
    </div>
  );
}
