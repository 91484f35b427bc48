export const RANGES = [
  { value: "15m", label: "Last 15 minutes" },
  { value: "1h", label: "Last hour" },
  { value: "3h", label: "Last 3 hours" },
  { value: "today", label: "Today" },
  { value: "24h", label: "Last 24 hours" },
  { value: "7d", label: "Last 7 days" },
  { value: "30d", label: "Last 30 days" },
  { value: null, label: "All time" },
] as const;

export type Since = (typeof RANGES)[number]["value"];

export const isSince = (raw: unknown): raw is Since => RANGES.some(({ value }) => value === raw);

export const rangeLabel = (since: string | null) => RANGES.find(({ value }) => value === since)?.label ?? "";
