import { writeText } from "@tauri-apps/plugin-clipboard-manager";

/** Under GNOME's or Weston's Wayland the plugin copies only through XWayland. The web view needs none. */
export function writeClipboard(text: string) {
  return writeText(text).catch(() => navigator.clipboard.writeText(text));
}
