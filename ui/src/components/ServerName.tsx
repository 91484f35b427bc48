import { useCallback } from "react";
import { useServers } from "../lib/data/queries";
import "./ServerName.css";

const SERIES = 8;

/** The colour of the series at `index`. At -1 it is neutral. */
export function seriesColour(index: number): string {
  return index === -1 ? "var(--control)" : `var(--s${(index % SERIES) + 1})`;
}

/** Gives each recorded server its colour, by order of first sight. Any other is neutral. */
export function useServerColour(): (server: string) => string {
  const servers = useServers().data;
  return useCallback((server) => seriesColour(servers?.indexOf(server) ?? -1), [servers]);
}

export function Swatch({ colour }: { colour: string }) {
  return <span className="swatch" style={{ background: colour }} />;
}

/** `colour` is from `useServerColour`, which a list calls once for all its rows. */
export function ServerName({ name, colour }: { name: string; colour: string }) {
  return (
    <span className="server-name" data-tooltip={name}>
      <Swatch colour={colour} />
      <span className="truncate">{name}</span>
    </span>
  );
}
