import {
  ArrowLeftRight,
  BookOpen,
  ChartColumn,
  ListTree,
  type LucideIcon,
  Plug,
  Server,
  Settings,
  Swords,
} from "lucide-react";
import type { ComponentType } from "react";
import { AgentsScreen } from "../features/agents/AgentsScreen";
import { GameScreen } from "../features/game/GameScreen";
import { ImportRow } from "../features/imports/ImportRow";
import { ImportSetting } from "../features/imports/ImportSetting";
import { OverviewScreen } from "../features/overview/OverviewScreen";
import { PlaybookScreen } from "../features/playbook/PlaybookScreen";
import { ServersScreen } from "../features/servers/ServersScreen";
import { SettingsScreen } from "../features/settings/SettingsScreen";
import { SetupScreen } from "../features/setup/SetupScreen";
import { TrafficScreen } from "../features/traffic/TrafficScreen";
import type { Chord } from "../lib/actions/chord";
import type { ScreenId } from "../lib/workspace";

interface Screen {
  title: string;
  icon: LucideIcon;
  chord: Chord;
  component: ComponentType;
  /** Whether the time range and Pause apply to it. */
  showsCalls?: boolean;
}

/** In the sidebar's order. The sidebar, its keys and the palette all come from this table. */
export const SCREENS: Record<ScreenId, Screen> = {
  overview: {
    title: "Overview",
    icon: ChartColumn,
    chord: "mod+1",
    component: OverviewScreen,
    showsCalls: true,
  },
  traffic: {
    title: "Traffic",
    icon: ArrowLeftRight,
    chord: "mod+2",
    component: TrafficScreen,
    showsCalls: true,
  },
  agents: { title: "Agents", icon: ListTree, chord: "mod+3", component: AgentsScreen, showsCalls: true },
  servers: { title: "Servers", icon: Server, chord: "mod+4", component: ServersScreen },
  playbook: { title: "Playbook", icon: BookOpen, chord: "mod+5", component: PlaybookScreen },
  game: { title: "Game", icon: Swords, chord: "mod+6", component: GameScreen },
  setup: {
    title: "Setup",
    icon: Plug,
    chord: "mod+7",
    component: () => <SetupScreen importRow={<ImportRow />} />,
  },
  settings: {
    title: "Settings",
    icon: Settings,
    chord: "mod+,",
    component: () => <SettingsScreen importSetting={<ImportSetting />} />,
  },
};

export const SCREEN_IDS = Object.keys(SCREENS) as ScreenId[];
