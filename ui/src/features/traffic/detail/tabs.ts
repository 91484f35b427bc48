import type { ComponentType } from "react";
import type { CallDetail } from "../../../bindings";
import { CallChecksBadge, CallChecksTab } from "./CallChecks";
import { MessagesTab } from "./MessagesTab";
import { ArgumentsTab, JsonTab, ResultTab } from "./PayloadTabs";
import { StderrTab } from "./StderrTab";

interface Tab {
  title: string;
  component: ComponentType<{ detail: CallDetail }>;
  count?: (detail: CallDetail) => number;
  badge?: ComponentType<{ detail: CallDetail }>;
}

export const TABS: [Tab, ...Tab[]] = [
  { title: "Result", component: ResultTab },
  { title: "JSON", component: JsonTab },
  { title: "Arguments", component: ArgumentsTab },
  { title: "Frames", component: MessagesTab, count: (detail) => detail.frames.length },
  { title: "Stderr", component: StderrTab, count: (detail) => detail.stderr.length },
  { title: "Checks", component: CallChecksTab, badge: CallChecksBadge },
];
