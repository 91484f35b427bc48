import type { UseQueryResult } from "@tanstack/react-query";
import { Eraser } from "lucide-react";
import type { ReactNode } from "react";
import { CommandError } from "../lib/data/ipc";
import { EmptyState, ErrorState, LoadingState } from "./EmptyState";

interface NotLoadedProps {
  query: { error: Error | null; refetch: () => unknown };
  /** What is read: "the turns". */
  what: string;
  /** For one thing that can be deleted while Back or a restart still leads to it: "This call is no longer stored". */
  gone?: string;
}

/** Why a query's data is not shown: `if (error || !data) return <NotLoaded … />`. */
export function NotLoaded({ query: { error, refetch }, what, gone }: NotLoadedProps) {
  if (!error) return <LoadingState>Reading {what}…</LoadingState>;
  if (gone && error instanceof CommandError && error.code === "not_found")
    return <EmptyState icon={Eraser} title={gone} />;
  return <ErrorState title={`Could not read ${what}`} error={error} onRetry={refetch} />;
}

interface LoadedProps<Data> extends NotLoadedProps {
  query: Pick<UseQueryResult<Data>, "data" | "error" | "refetch">;
  /**
   * For a part of a page: the height in pixels that it has while it loads, when it has failed, and at least when
   * it is shown, so that nothing below it moves. Without one, the states fill the space that there is.
   */
  height?: number;
  children: (data: Data) => ReactNode;
}

/** A query's data, or its loading or error state in the same place. */
export function Loaded<Data>({ height, children, ...props }: LoadedProps<Data>) {
  const { data, error } = props.query;
  const state = (error || data === undefined) && <NotLoaded {...props} />;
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
