import { ConfirmDialog } from "./ConfirmDialog";
import { Toasts } from "./Toasts";
import { Tooltip } from "./Tooltip";

/** What lies over every screen. Mount it once. */
export function Overlays() {
  return (
    <>
      <ConfirmDialog />
      <Toasts />
      <Tooltip />
    </>
  );
}
