import { writeText } from "@tauri-apps/plugin-clipboard-manager";
import { announce, announceFailure } from "./announce";

/** `what` names it in the toast: "Copied the result". */
export function copyText(text: string, what: string) {
  writeText(text).then(() => announce(`Copied the ${what}`), announceFailure(`copy the ${what}`));
}
