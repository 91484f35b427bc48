import { open } from "@tauri-apps/plugin-dialog";
import { announceFailure } from "../components/announce";
import { useWorkspace } from "./workspace";

/** Makes a folder the current project and shows its servers. */
export function openFolder(project: string) {
  useWorkspace.setState({ project, screen: "setup" });
}

export function chooseFolder() {
  open({ directory: true, title: "Open a project folder" })
    .then((folder) => folder && openFolder(folder))
    .catch(announceFailure("open a folder"));
}
