import { commands } from "../bindings";
import { announceFailure } from "./announce";
import { refresh } from "./data/client";
import { dataOf } from "./data/ipc";
import { setScope } from "./navigation/location";

/** Asks for a folder, makes it the current project and shows its servers. */
export function chooseFolder() {
  dataOf(commands.chooseFolder("Open a project folder"))
    .then(async (folder) => {
      if (!folder) return;
      const { project } = await dataOf(commands.openConfig(folder));
      setScope({ project: project ?? folder }, { screen: "setup" });
      refresh();
    })
    .catch(announceFailure("open the folder"));
}
