/**
 * Reads a value from a location or from the saved layout. Either may be from another version of Scry, so
 * whatever does not fit gives the default.
 */
export type Param<Value> = (raw: unknown) => Value;

export type Values<Params> = {
  [Name in keyof Params]: Params[Name] extends Param<infer Value> ? Value : never;
};

export const isRecord = (raw: unknown): raw is Record<string, unknown> =>
  typeof raw === "object" && raw !== null && !Array.isArray(raw);

export const text =
  <Fallback extends string | null>(fallback: Fallback): Param<string | Fallback> =>
  (raw) =>
    typeof raw === "string" ? raw : fallback;

/** An id, or a size in pixels. */
export const number =
  <Fallback extends number | null>(fallback: Fallback): Param<number | Fallback> =>
  (raw) =>
    typeof raw === "number" && Number.isSafeInteger(raw) && raw >= 0 ? raw : fallback;

export const flag =
  (fallback: boolean): Param<boolean> =>
  (raw) =>
    typeof raw === "boolean" ? raw : fallback;

/** The first is the default. */
export const oneOf =
  <const Options extends readonly [unknown, ...unknown[]]>(...options: Options): Param<Options[number]> =>
  (raw) =>
    options.includes(raw) ? raw : options[0];

export function readAll<Params extends Record<string, Param<unknown>>>(params: Params, raw: unknown) {
  const given = isRecord(raw) ? raw : {};
  return Object.fromEntries(
    Object.entries(params).map(([name, read]) => [name, read(given[name])]),
  ) as Values<Params>;
}
