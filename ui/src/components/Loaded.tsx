import type { UseQueryResult } from "@tanstack/react-query";
import type { ReactNode } from "react";
import { ErrorState, LoadingState } from "./EmptyState";

interface LoadedProps<Data> {
  query: Pick<UseQueryResult<Data>, "data" | "error" | "refetch">;
  /** What is read: "the turns". */
  what: string;
  /**
   * For a part of a page: the height in pixels that it has while it loads, when it has failed, and at least when
   * it is shown, so that nothing below it moves. Without one, the states fill the space that there is.
   */
  height?: number;
  children: (data: Data) => ReactNode;
}

/** A query's data, or its loading or error state in the same place. */
export function Loaded<Data>({ query: { data, error, refetch }, what, height, children }: LoadedProps<Data>) {
  const state = error ? (
    <ErrorState title={`Could not read ${what}`} error={error} onRetry={refetch} />
  ) : (
    data === undefined && <LoadingState>Reading {what}…</LoadingState>
  );
  const content = state || children(data as Data);
  if (height === undefined) return content;
  return (
    <div
      className="reserved"
      data-waiting={Boolean(state)}
      style={state ? { height } : { minHeight: height }}
    >
      {content}
    </div>
  );
}
