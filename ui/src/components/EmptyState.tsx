import { CircleAlert, CircleStop, Copy, type LucideIcon } from "lucide-react";
import type { ReactNode } from "react";
import { copyText } from "../lib/clipboard";
import { Stopped } from "../lib/data/ipc";
import { Button } from "./Button";
import { Prose } from "./Prose";
import "./EmptyState.css";

interface EmptyStateProps {
  icon: LucideIcon;
  title: string;
  /** What to do next, in a sentence or two. */
  children?: ReactNode;
  actions?: ReactNode;
  role?: "status" | "alert";
}

/** Fills the space of something that has nothing to show. */
export function EmptyState({ icon: Icon, title, children, actions, role = "status" }: EmptyStateProps) {
  return (
    <div className="empty-state" role={role}>
      <Icon />
      <h2>{title}</h2>
      {children && <p>{children}</p>}
      {actions && <div className="empty-state-actions">{actions}</div>}
    </div>
  );
}

interface ErrorStateProps {
  /** What was being attempted: "Could not read the calls". */
  title: string;
  error: { message: string };
  onRetry?: () => void;
}

export function ErrorState({ title, error, onRetry }: ErrorStateProps) {
  // `SlowReads` offers to run it again, together with whatever else was stopped.
  if (error instanceof Stopped) {
    return (
      <EmptyState icon={CircleStop} title="Stopped">
        A shorter time range or a narrower filter makes it quicker.
      </EmptyState>
    );
  }
  return (
    <EmptyState
      role="alert"
      icon={CircleAlert}
      title={title}
      actions={
        <>
          {onRetry && <Button onClick={() => onRetry()}>Try again</Button>}
          <Button variant="ghost" icon={Copy} onClick={() => copyText(`${title}: ${error.message}`, "error")}>
            Copy
          </Button>
        </>
      }
    >
      <Prose text={error.message} />
    </EmptyState>
  );
}

/** Appears after a moment, so that a quick load does not flash. */
export function LoadingState({ children }: { children: ReactNode }) {
  return (
    <div className="empty-state loading-state" role="status">
      <p>{children}</p>
    </div>
  );
}
