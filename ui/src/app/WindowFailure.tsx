import { ErrorState } from "../components/EmptyState";
import { messageOf } from "../lib/announce";

/** For a failure outside any screen. It needs nothing that the app provides. */
export function WindowFailure({ error }: { error: unknown }) {
  return (
    <main className="window-failure">
      <ErrorState
        title="Could not draw the app"
        error={{ message: messageOf(error) }}
        onRetry={() => location.reload()}
      />
    </main>
  );
}
