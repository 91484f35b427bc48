import { ChevronsUpDown, Folder, FolderOpen, Folders } from "lucide-react";
import { Button } from "../components/Button";
import { Menu, MenuItem, MenuSeparator } from "../components/Menu";
import { useActions } from "../lib/actions/registry";
import { useAppInfo, useProjects } from "../lib/data/queries";
import { chooseFolder } from "../lib/folders";
import { baseName, shortenHome } from "../lib/format/paths";
import { setProject, useProject } from "../lib/navigation/scope";

export function ProjectSwitcher() {
  const current = useProject();
  const home = useAppInfo().data?.homeDir;
  const known = useProjects().data?.map((project) => project.path) ?? [];
  const paths = current && !known.includes(current) ? [current, ...known] : known;
  useActions("Project", [
    { label: "Open a folder…", keys: ["mod+o"], run: chooseFolder },
    { label: "All projects", run: () => setProject(null) },
    ...paths.map((path) => ({ label: `Switch to ${shortenHome(path, home)}`, run: () => setProject(path) })),
  ]);

  const name = current ? baseName(current) : "All projects";
  const trigger = (
    <Button
      variant="ghost"
      className="project-switcher"
      icon={current ? Folder : Folders}
      aria-label={`Project: ${name}`}
      data-tooltip={current ?? undefined}
    >
      <span className="truncate">{name}</span>
      <ChevronsUpDown />
    </Button>
  );
  return (
    <>
      <Menu trigger={trigger}>
        <MenuItem checked={current === null} onSelect={() => setProject(null)}>
          All projects
        </MenuItem>
        {paths.map((path) => (
          <MenuItem key={path} checked={path === current} onSelect={() => setProject(path)}>
            {baseName(path)}
            <span className="muted small truncate">{shortenHome(path, home)}</span>
          </MenuItem>
        ))}
        <MenuSeparator />
        <MenuItem icon={FolderOpen} chord="mod+o" onSelect={chooseFolder}>
          Open a folder…
        </MenuItem>
      </Menu>
      <span className="project-path muted small truncate">{current && shortenHome(current, home)}</span>
    </>
  );
}
