import { commands } from "../bindings";
import { announce, announceFailure } from "./announce";
import { copyText } from "./clipboard";
import { dataOf } from "./data/ipc";

export function copyBugReport(id: number) {
  dataOf(commands.bugReport(id)).then(
    (report) => copyText(report, "bug report"),
    announceFailure("write the bug report"),
  );
}

/** Copies a part of a call, as it was stored. */
export function copyFromCall(id: number, part: "arguments" | "result" | "error message") {
  dataOf(commands.getCall(id)).then((report) => {
    const text = {
      arguments: report.arguments,
      result: report.result ?? report.error ?? report.delivered?.result ?? report.delivered?.error,
      "error message": report.call.errorMessage ?? report.failure,
    }[part];
    if (text) copyText(text, part);
    else announce(`The call has no ${part}`);
  }, announceFailure("read the call"));
}
