/** The last part of a path, with either separator. */
export function baseName(path: string): string {
  return path.split(/[\\/]/).findLast(Boolean) ?? path;
}

/** Writes the home directory as `~`. */
export function shortenHome(path: string, home: string | null | undefined): string {
  if (!home || !path.startsWith(home)) return path;
  const rest = path.slice(home.length);
  return /^([\\/]|$)/.test(rest) ? `~${rest}` : path;
}
