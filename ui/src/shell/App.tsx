import { useHotkeys } from "../actions/hotkeys";
import { ErrorState } from "../components/EmptyState";
import { ErrorBoundary } from "../components/ErrorBoundary";
import { ImportBar } from "../imports/ImportBar";
import { useTheme } from "../settings/theme";
import { Footer } from "./Footer";
import { Rail } from "./Rail";
import { SlowReads } from "./SlowReads";
import { SCREENS } from "./screens";
import { TopBar } from "./TopBar";
import { useClock } from "./useClock";
import { useWorkspace } from "./workspace";
import "./App.css";

/** Apart from the frame, which would otherwise be drawn again with each read. */
function Clock() {
  useClock();
  return null;
}

export function App() {
  const id = useWorkspace((workspace) => workspace.screen);
  const { title, component: Screen, showsCalls = false } = SCREENS[id];
  useHotkeys();
  useTheme();

  return (
    <div className="app">
      <Rail />
      <TopBar showsCalls={showsCalls} />
      <main data-screen={id} aria-label={title}>
        <ImportBar />
        <ErrorBoundary
          key={id}
          fallback={(error, retry) => (
            <ErrorState title={`Could not draw ${title}`} error={error} onRetry={retry} />
          )}
        >
          <Screen />
        </ErrorBoundary>
      </main>
      <SlowReads />
      <Clock />
      <Footer />
    </div>
  );
}
