import { useQuery } from "@tanstack/react-query";
import { ChevronDown, FolderOpen } from "lucide-react";
import { type AdditionTarget, commands } from "../../../bindings";
import { Button } from "../../../components/Button";
import { Menu, MenuItem, MenuSeparator } from "../../../components/Menu";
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
  const named = ({ label, file }: Target) => (
    <>
      {label}
      <span className="muted small truncate">{shortenHome(file, home)}</span>
    </>
  );
  const chooseFile = () =>
    dataOf(commands.chooseFiles("Choose an MCP config file"))
      .then(([file]) => file && onChoose({ label: null, file, project: null }))
      .catch(announceFailure("choose the file"));
  const trigger = (
    <Button className="addition-target" data-tooltip="The config to add to">
      {target ? named(target) : "Choose a config"}
      <ChevronDown />
    </Button>
  );
  return (
    <Menu trigger={trigger}>
      {targets.map((each) => (
        <MenuItem
          key={`${each.file} ${each.project}`}
          checked={each.file === target?.file && each.project === target.project}
          onSelect={() => onChoose(each)}
        >
          {named(each)}
        </MenuItem>
      ))}
      {targets.length > 0 && <MenuSeparator />}
      <MenuItem icon={FolderOpen} onSelect={chooseFile}>
        Another file…
      </MenuItem>
    </Menu>
  );
}
