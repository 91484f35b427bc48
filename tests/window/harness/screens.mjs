/** Every screen, by its title in the sidebar. */
export const SCREENS = [
  "Overview",
  "Traffic",
  "Agents",
  "Servers",
  "Rules",
  "Playbook",
  "Game",
  "Setup",
  "Settings",
];
