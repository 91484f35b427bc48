import { announce, announceFailure } from "./announce";
import { writeClipboard } from "./writeClipboard";

/** `what` names it in the toast: "Copied the result". */
export function copyText(text: string, what: string) {
  writeClipboard(text).then(() => announce(`Copied the ${what}`), announceFailure(`copy the ${what}`));
}
