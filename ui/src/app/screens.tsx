import { type AsyncRouteComponent, lazyRouteComponent } from "@tanstack/react-router";
import {
  ArrowLeftRight,
  BookOpen,
  ChartColumn,
  ListTree,
  type LucideIcon,
  Plug,
  Server,
  Settings,
  SlidersHorizontal,
  Swords,
} from "lucide-react";
import type { Chord } from "../lib/actions/chord";
import type { ScreenId } from "../lib/navigation/screens";

interface Screen {
  title: string;
  icon: LucideIcon;
  chord: Chord;
  /** It is loaded when it is first opened. */
  component: AsyncRouteComponent<object>;
  /** Whether the time range and Pause apply to it. */
  showsCalls?: boolean;
}

/** The sidebar, its keys, the palette and the routes all come from this table. */
export const SCREENS: Record<ScreenId, Screen> = {
  overview: {
    title: "Overview",
    icon: ChartColumn,
    chord: "mod+1",
    component: lazyRouteComponent(() => import("../features/overview/OverviewScreen"), "OverviewScreen"),
    showsCalls: true,
  },
  traffic: {
    title: "Traffic",
    icon: ArrowLeftRight,
    chord: "mod+2",
    component: lazyRouteComponent(() => import("../features/traffic/TrafficScreen"), "TrafficScreen"),
    showsCalls: true,
  },
  agents: {
    title: "Agents",
    icon: ListTree,
    chord: "mod+3",
    component: lazyRouteComponent(() => import("../features/agents/AgentsScreen"), "AgentsScreen"),
    showsCalls: true,
  },
  servers: {
    title: "Servers",
    icon: Server,
    chord: "mod+4",
    component: lazyRouteComponent(() => import("../features/servers/ServersScreen"), "ServersScreen"),
    showsCalls: true,
  },
  rules: {
    title: "Rules",
    icon: SlidersHorizontal,
    chord: "mod+5",
    component: lazyRouteComponent(() => import("../features/rules/RulesScreen"), "RulesScreen"),
  },
  playbook: {
    title: "Playbook",
    icon: BookOpen,
    chord: "mod+6",
    component: lazyRouteComponent(() => import("../features/playbook/PlaybookScreen"), "PlaybookScreen"),
  },
  game: {
    title: "Game",
    icon: Swords,
    chord: "mod+7",
    component: lazyRouteComponent(() => import("../features/game/GameScreen"), "GameScreen"),
  },
  setup: {
    title: "Setup",
    icon: Plug,
    chord: "mod+8",
    component: lazyRouteComponent(() => import("./SetupRoute"), "SetupRoute"),
  },
  settings: {
    title: "Settings",
    icon: Settings,
    chord: "mod+,",
    component: lazyRouteComponent(() => import("./SettingsRoute"), "SettingsRoute"),
  },
};
