import { useLayoutEffect } from "react";
import { commands, type Theme } from "../bindings";
import { useActions } from "./actions/registry";
import { announceFailure } from "./announce";
import { queryClient } from "./data/client";
import { dataOf } from "./data/ipc";
import { settingsQuery, useSettings } from "./data/queries";

export const THEMES: { value: Theme; label: string }[] = [
  { value: "system", label: "System" },
  { value: "light", label: "Light" },
  { value: "dark", label: "Dark" },
];

export function saveTheme(theme: Theme) {
  dataOf(commands.setTheme(theme))
    .then((settings) => queryClient.setQueryData(settingsQuery.queryKey, settings))
    .catch(announceFailure("save the theme"));
}

/** Keeps the page in the chosen theme, and offers the choice in the palette. */
export function useTheme() {
  const theme = useSettings().data?.theme ?? "system";
  useActions(
    "Theme",
    THEMES.map(({ value, label }) => ({ label: `${label} theme`, run: () => saveTheme(value) })),
  );
  useLayoutEffect(() => {
    const systemIsDark = matchMedia("(prefers-color-scheme: dark)");
    const apply = () => {
      document.documentElement.dataset.theme =
        theme === "system" ? (systemIsDark.matches ? "dark" : "light") : theme;
    };
    apply();
    systemIsDark.addEventListener("change", apply);
    return () => systemIsDark.removeEventListener("change", apply);
  }, [theme]);
}
