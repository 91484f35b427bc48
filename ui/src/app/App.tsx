import { ErrorState } from "../components/EmptyState";
import { ErrorBoundary } from "../components/ErrorBoundary";
import { ImportBar } from "../features/imports/ImportBar";
import { useHotkeys } from "../lib/actions/hotkeys";
import { useTheme } from "../lib/theme";
import { useWorkspace } from "../lib/workspace";
import { Footer } from "./Footer";
import { Sidebar } from "./Sidebar";
import { SlowReads } from "./SlowReads";
import { SCREENS } from "./screens";
import { TopBar } from "./TopBar";
import { useClock } from "./useClock";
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
      <Sidebar />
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
