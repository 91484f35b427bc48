import { useQuery } from "@tanstack/react-query";
import { type Api, commands, type ModelSettings } from "../../bindings";
import { queryClient } from "../../lib/data/client";
import { dataOf } from "../../lib/data/ipc";
import { keys } from "../../lib/data/keys";

const queryKey = keys.manual("model");

/** The saved model, and where its key comes from. `settings` is null until one is set up. */
export const useModel = () =>
  useQuery({ queryKey, queryFn: () => dataOf(commands.modelState()), staleTime: 0 });

export const refreshModel = () => queryClient.invalidateQueries({ queryKey });

/** The settings as they stand in the form. */
export interface Draft {
  api: Api;
  endpoint: string;
  name: string;
  keyVariable: string;
  maxTurns: string;
  maxTokens: string;
  thinking: boolean;
}

export const draftOf = (saved: ModelSettings | null): Draft => ({
  api: saved?.api ?? "openai",
  endpoint: saved?.endpoint ?? "",
  name: saved?.name ?? "",
  keyVariable: saved?.keyVariable ?? "",
  maxTurns: String(saved?.maxTurns ?? ""),
  maxTokens: String(saved?.maxTokens ?? ""),
  thinking: saved?.thinking ?? false,
});

export const isLimit = (text: string) => /^([1-9]\d{0,8})?$/.test(text.trim());
const limitOf = (text: string) => (text.trim() && isLimit(text) ? Number(text) : null);

export const settingsOf = (draft: Draft): ModelSettings => ({
  ...draft,
  endpoint: draft.endpoint.trim(),
  name: draft.name.trim(),
  keyVariable: draft.keyVariable.trim() || null,
  maxTurns: limitOf(draft.maxTurns),
  maxTokens: limitOf(draft.maxTokens),
});

export function originOf(endpoint: string): string | null {
  try {
    const { origin } = new URL(endpoint);
    return origin.startsWith("http") ? origin : null;
  } catch {
    return null;
  }
}

/** The variable that was named for one origin must not follow the endpoint to another. */
export function withEdits(saved: ModelSettings | null, edits: Partial<Draft>): Draft {
  const before = draftOf(saved);
  const hasMoved = originOf(edits.endpoint ?? before.endpoint) !== originOf(before.endpoint);
  return { ...before, ...(hasMoved && { keyVariable: "" }), ...edits };
}
