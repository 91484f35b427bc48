import type { ReactNode } from "react";
import { Prose } from "./Prose";
import "./Setting.css";

interface SettingProps {
  title: string;
  /** Backticks mark code. */
  about?: string;
  children: ReactNode;
}

export function Setting({ title, about, children }: SettingProps) {
  return (
    <section className="setting" aria-label={title}>
      <div>
        <h2>{title}</h2>
        {about && (
          <p className="muted small">
            <Prose text={about} />
          </p>
        )}
      </div>
      <div>{children}</div>
    </section>
  );
}
