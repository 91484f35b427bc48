import type { ReactNode } from "react";

interface SettingProps {
  title: string;
  about?: ReactNode;
  children: ReactNode;
}

export function Setting({ title, about, children }: SettingProps) {
  return (
    <section className="setting" aria-label={title}>
      <div>
        <h2>{title}</h2>
        {about && <p className="muted small">{about}</p>}
      </div>
      <div>{children}</div>
    </section>
  );
}
