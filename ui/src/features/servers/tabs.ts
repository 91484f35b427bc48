import type { ComponentType } from "react";
import type { ServerTab } from "../../lib/navigation/screens";
import { ConnectionsTab } from "./ConnectionsTab";
import { ChangesBadge, ChangesPanel } from "./checks/ChangesPanel";
import { ChecksBadge, ChecksPanel } from "./checks/ChecksPanel";
import { TokensPanel } from "./checks/TokensPanel";
import { LogTab } from "./Log";
import { OptionsTab } from "./OptionsTab";
import { WorkbenchTab } from "./workbench/WorkbenchTab";

export interface ServerTabProps {
  server: string;
  /** The folder whose config defines it, or null for one of the user's own. */
  project: string | null;
  /** As it is shown above the tabs. Null if the server cannot be started here. */
  command: string | null;
  isRemote: boolean;
}

interface Tab {
  value: ServerTab;
  label: string;
  /** It is the child of a column that scrolls, and is made anew for each server. */
  component: ComponentType<ServerTabProps>;
  /** A count or a mark after the label. */
  badge?: ComponentType<ServerTabProps>;
}

const OF_RECORDING: [Tab, ...Tab[]] = [
  { value: "tokens", label: "Tokens", component: TokensPanel },
  { value: "connections", label: "Connections", component: ConnectionsTab },
  { value: "checks", label: "Checks", component: ChecksPanel, badge: ChecksBadge },
  { value: "changes", label: "Changes", component: ChangesPanel, badge: ChangesBadge },
];

const ALL: [Tab, ...Tab[]] = [
  { value: "workbench", label: "Workbench", component: WorkbenchTab },
  { value: "log", label: "Log", component: LogTab },
  { value: "options", label: "Options", component: OptionsTab },
  ...OF_RECORDING,
];

export const tabsOf = (canStart: boolean) => (canStart ? ALL : OF_RECORDING);
