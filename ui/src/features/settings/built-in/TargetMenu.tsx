import { useQuery } from "@tanstack/react-query";
import { FolderOpen } from "lucide-react";
import { type AdditionTarget, commands } from "../../../bindings";
import { IconButton } from "../../../components/Button";
import { Select } from "../../../components/Select";
import { announceFailure } from "../../../lib/announce";
import { dataOf } from "../../../lib/data/ipc";
import { keys } from "../../../lib/data/keys";
import { useAppInfo } from "../../../lib/data/queries";
import { shortenHome } from "../../../lib/format/paths";

/** A config to add to. One that the user picked by hand has no label. */
export interface Target {
  label: string | null;
  file: string;
  project: string | null;
}

function describe({ client, scope, file, project }: AdditionTarget): Target {
  const reach = scope === "user" ? "every project" : "this project";
  return { label: `${client}, ${reach}${scope === "local" ? ", only you" : ""}`, file, project };
}

export function useTargets(project: string | null) {
  return useQuery({
    queryKey: keys.manual("additionTargets", project),
    queryFn: async () => (await dataOf(commands.additionTargets(project))).map(describe),
  });
}

interface TargetMenuProps {
  targets: Target[];
  target: Target | undefined;
  onChoose: (target: Target) => void;
}

export function TargetMenu({ targets, target, onChoose }: TargetMenuProps) {
  const home = useAppInfo().data?.homeDir ?? null;
  const chooseFile = () =>
    dataOf(commands.chooseFiles("Choose an MCP config file"))
      .then(([file]) => file && onChoose({ label: null, file, project: null }))
      .catch(announceFailure("choose the file"));
  const isListed = (each: Target) => each.file === target?.file && each.project === target.project;
  const all = target && !targets.some(isListed) ? [...targets, target] : targets;
  const options = all.map((value) => {
    const file = shortenHome(value.file, home);
    return { value, label: value.label ?? file, note: value.label && file };
  });
  return (
    <>
      <Select
        className="addition-target"
        label="The config to add to"
        placeholder="Choose a config"
        disabled={all.length === 0}
        value={all.find(isListed)}
        options={options}
        onChange={(chosen) => chosen && onChoose(chosen)}
      />
      <IconButton icon={FolderOpen} label="Choose another config file" onClick={chooseFile} />
    </>
  );
}
