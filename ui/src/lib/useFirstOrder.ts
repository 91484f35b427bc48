import { useState } from "react";

/** Each item keeps the place that it first had, so that no row moves under the pointer. A new one goes last. */
export function useFirstOrder<Item>(items: Item[], idOf: (item: Item) => unknown): Item[] {
  const [places] = useState(() => new Map<unknown, number>());
  for (const item of items) if (!places.has(idOf(item))) places.set(idOf(item), places.size);
  const placeOf = (item: Item) => places.get(idOf(item)) ?? 0;
  return items.toSorted((a, b) => placeOf(a) - placeOf(b));
}
