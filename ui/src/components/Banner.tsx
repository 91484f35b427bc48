import { CircleX, Info, TriangleAlert } from "lucide-react";
import type { ReactNode } from "react";
import "./Banner.css";

const ICONS = { info: Info, warn: TriangleAlert, error: CircleX };

interface BannerProps {
  tone: keyof typeof ICONS;
  children: ReactNode;
  action?: ReactNode;
}

/** A full-width line about what is below it: a failure, a gap, something cut. */
export function Banner({ tone, children, action }: BannerProps) {
  const Icon = ICONS[tone];
  return (
    <div className="banner" data-tone={tone} role={tone === "error" ? "alert" : "status"}>
      <Icon />
      <div className="banner-text">{children}</div>
      {action}
    </div>
  );
}
