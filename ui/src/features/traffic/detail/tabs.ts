import type { ComponentType } from "react";
import type { CallReport } from "../../../bindings";
import { CallChecksBadge, CallChecksTab } from "./CallChecks";
import { MessagesTab } from "./MessagesTab";
import { CallTab, JsonTab } from "./PayloadTabs";
import { RECEIVED_TAB, ReceivedTab } from "./ReceivedTab";
import { StderrTab } from "./StderrTab";

interface Tab {
  title: string;
  component: ComponentType<{ detail: CallReport }>;
  count?: (detail: CallReport) => number;
  badge?: ComponentType<{ detail: CallReport }>;
  /** For a tab that only some calls have. */
  isShown?: (detail: CallReport) => boolean;
}

export const TABS: [Tab, ...Tab[]] = [
  { title: "Call", component: CallTab },
  { title: RECEIVED_TAB, component: ReceivedTab, isShown: (detail) => detail.received !== null },
  { title: "JSON", component: JsonTab },
  { title: "Messages", component: MessagesTab, count: (detail) => detail.frames.length },
  { title: "Stderr", component: StderrTab, count: (detail) => detail.stderr.length },
  { title: "Checks", component: CallChecksTab, badge: CallChecksBadge },
];
