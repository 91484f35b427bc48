import type { Problem } from "../../bindings";

type Outcome<Data> = { status: "ok"; data: Data } | { status: "error"; error: Problem };

/** A command's failure, thrown so that TanStack Query sees it. */
export class CommandError extends Error {
  readonly code: Problem["code"];
  readonly span: Problem["span"];

  constructor(error: Problem) {
    super(error.message);
    this.code = error.code;
    this.span = error.span;
  }
}

/** The data of a generated command: `dataOf(commands.getCall(id))`. */
export async function dataOf<Data>(pending: Promise<Outcome<Data>>): Promise<Data> {
  const outcome = await pending;
  if (outcome.status === "ok") return outcome.data;
  // Tauri's own refusals, such as a bad argument, are bare strings.
  throw typeof outcome.error === "string" ? new Error(outcome.error) : new CommandError(outcome.error);
}

/** A query that has failed with this is not read again until the user asks. */
export class Stopped extends Error {
  constructor() {
    super("The query was stopped before it had finished.");
  }
}
