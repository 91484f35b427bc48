import { getCurrentWebview } from "@tauri-apps/api/webview";
import { useEffect, useState } from "react";
import { create } from "zustand";
import { commands } from "../../bindings";
import { announceFailure } from "../../lib/announce";
import { dataOf } from "../../lib/data/ipc";
import { setProject } from "../../lib/navigation/scope";

/** Files that the user has added by hand. Once wrapped, Scry remembers them. */
export const useAddedFiles = create<string[]>(() => []);

/** A folder or its .mcp.json becomes the project; any other file joins the list. */
async function add(paths: string[]) {
  for (const path of paths) {
    const { file, project } = await dataOf(commands.openConfig(path));
    if (project) setProject(project);
    else useAddedFiles.setState((files) => [...new Set([...files, file])], true);
  }
}

export function pickFile() {
  dataOf(commands.chooseFiles("Add an MCP config file")).then(add).catch(announceFailure("add the file"));
}

/** Takes what is dropped on the window, and says whether something hovers over it. */
export function useDrop(): boolean {
  const [hovering, setHovering] = useState(false);
  useEffect(() => {
    const listening = getCurrentWebview().onDragDropEvent(({ payload }) => {
      setHovering(payload.type === "enter" || payload.type === "over");
      if (payload.type === "drop") add(payload.paths).catch(announceFailure("open what was dropped"));
    });
    return () => void listening.then((stop) => stop());
  }, []);
  return hovering;
}
