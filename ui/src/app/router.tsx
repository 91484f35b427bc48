import { createRootRoute, createRoute, createRouter } from "@tanstack/react-router";
import { LoadingState } from "../components/EmptyState";
import { history } from "../lib/navigation/location";
import { SCREEN_IDS } from "../lib/navigation/screens";
import { App } from "./App";
import { ScreenFailure, ScreenFrame } from "./ScreenFrame";
import { SCREENS } from "./screens";

export function createAppRouter() {
  const root = createRootRoute({ component: App });

  const routes = SCREEN_IDS.map((id) => {
    const { title, component: Screen } = SCREENS[id];
    const component = () => (
      <ScreenFrame id={id}>
        <Screen />
      </ScreenFrame>
    );
    return createRoute({
      getParentRoute: () => root,
      path: id,
      component: Object.assign(component, { preload: Screen.preload }),
      errorComponent: (props) => <ScreenFailure id={id} {...props} />,
      pendingComponent: () => (
        <main aria-label={title} aria-busy>
          <LoadingState>Opening {title}…</LoadingState>
        </main>
      ),
    });
  });

  return createRouter({
    history,
    routeTree: root.addChildren(routes),
    // A failure outside any screen goes on to `showFatalError`.
    disableGlobalCatchBoundary: true,
    // The screen before goes at once, or it would take keys that are meant for the next.
    defaultPendingMs: 0,
    defaultPendingMinMs: 0,
  });
}
