import type { ComponentType } from "react";
import { ConnectionTab } from "./ConnectionTab";
import { ChangesBadge, ChangesPanel } from "./checks/ChangesPanel";
import { ChecksBadge, ChecksPanel } from "./checks/ChecksPanel";
import { TokensPanel } from "./checks/TokensPanel";
import { LogTab } from "./Log";
import { RunsTab } from "./RunsTab";
import { WorkbenchTab } from "./workbench/WorkbenchTab";

export interface ServerTabProps {
  server: string;
  /** The folder whose config defines it, or null for one of the user's own. */
  project: string | null;
}

interface Tab {
  title: string;
  /** It is the child of a column that scrolls, and is made anew for each server. */
  component: ComponentType<ServerTabProps>;
  /** A count or a mark after the title. */
  badge?: ComponentType<ServerTabProps>;
}

export const TABS: [Tab, ...Tab[]] = [
  { title: "Workbench", component: WorkbenchTab },
  { title: "Log", component: LogTab },
  { title: "Connection", component: ConnectionTab },
  { title: "Runs", component: RunsTab },
  { title: "Checks", component: ChecksPanel, badge: ChecksBadge },
  { title: "Changes", component: ChangesPanel, badge: ChangesBadge },
  { title: "Cost", component: TokensPanel },
];
