import { useSyncExternalStore } from "react";
import { KeyCap } from "../components/KeyCap";
import { useActions } from "../lib/actions/registry";
import { useNotices } from "../lib/data/queries";
import { countOf } from "../lib/format/quantities";
import { goTo, useLocation } from "../lib/navigation/location";
import { useChosenScope } from "../lib/navigation/scope";
import { SCREEN_IDS } from "../lib/navigation/screens";
import { NOTICE_KINDS } from "../lib/notices";
import { PlannedFaults } from "./PlannedFaults";
import { SCREENS } from "./screens";
import "./Sidebar.css";

/** As in Sidebar.css. Only zoom makes the page this narrow. */
const NARROW = matchMedia("(max-width: 899px)");

function onNarrowChange(listener: () => void) {
  NARROW.addEventListener("change", listener);
  return () => NARROW.removeEventListener("change", listener);
}

export function Sidebar() {
  const isNarrow = useSyncExternalStore(onNarrowChange, () => NARROW.matches);
  const current = useLocation((location) => location.screen);
  const notices =
    useNotices(useChosenScope()).data?.filter(({ kind }) => NOTICE_KINDS[kind].tone !== "info").length ?? 0;
  useActions(
    "Go to",
    SCREEN_IDS.map((id) => ({ label: SCREENS[id].title, keys: [SCREENS[id].chord], run: () => goTo(id) })),
  );

  return (
    <nav className="sidebar" aria-label="Screens">
      <div className="sidebar-brand">
        <svg viewBox="0 0 18 18" aria-hidden="true">
          <circle cx="9" cy="7.5" r="6.25" />
          <path d="M5.8 7.5A3.2 3.2 0 0 1 9 4.3M3.5 16.75h11" />
        </svg>
        <span className="sidebar-label">Scry</span>
      </div>
      {SCREEN_IDS.map((id) => {
        const { title, icon: Icon, chord } = SCREENS[id];
        const problems = id === "overview" && notices > 0 && countOf(notices, "problem");
        return (
          <button
            key={id}
            type="button"
            aria-current={id === current && "page"}
            aria-label={problems ? `${title}, ${problems}` : undefined}
            data-tooltip={problems ? `${title}: ${problems} to look at` : isNarrow ? title : undefined}
            onClick={() => goTo(id)}
          >
            <Icon />
            <span className="sidebar-label">{title}</span>
            {problems ? (
              <span className="sidebar-badge" aria-hidden>
                {notices}
              </span>
            ) : (
              <KeyCap chord={chord} />
            )}
          </button>
        );
      })}
      <PlannedFaults />
    </nav>
  );
}
