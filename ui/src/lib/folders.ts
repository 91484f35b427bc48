import { commands } from "../bindings";
import { announceFailure } from "./announce";
import { refresh } from "./data/client";
import { dataOf } from "./data/ipc";
import { useWorkspace } from "./workspace";

/** Asks for a folder, makes it the current project and shows its servers. */
export function chooseFolder() {
  dataOf(commands.chooseFolder("Open a project folder"))
    .then(async (folder) => {
      if (!folder) return;
      const { project } = await dataOf(commands.openConfig(folder));
      useWorkspace.setState({ project: project ?? folder, screen: "setup" });
      refresh();
    })
    .catch(announceFailure("open the folder"));
}
