import { commands } from "../bindings";
import { CommandError, Stopped } from "./data/ipc";

/** Puts a fault of the page's own code into `scry.log`, which leaves out whatever the message quotes. */
export function logFailure(error: unknown) {
  const place = error instanceof Error ? /[\w.-]+\.js:\d+:\d+/.exec(error.stack ?? "")?.[0] : undefined;
  // There is nowhere left to report a failure of this.
  commands.logFailure(place ? `at ${place}: ${error}` : String(error)).catch(() => {});
}

/** For an error that is shown. A command logs its own failures, and a stopped query is none. */
export function logOwnFault(error: unknown) {
  if (!(error instanceof CommandError || error instanceof Stopped)) logFailure(error);
}
