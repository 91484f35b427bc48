import { Outlet } from "@tanstack/react-router";
import { Overlays } from "../components/Overlays";
import { useHotkeys } from "../lib/actions/hotkeys";
import { useTheme } from "../lib/theme";
import { Footer } from "./Footer";
import { Sidebar } from "./Sidebar";
import { SlowReads } from "./SlowReads";
import { TopBar } from "./TopBar";
import { useClock } from "./useClock";
import { useZoomKeys } from "./zoom";
import "./App.css";

/** Apart from the rest, which would otherwise be drawn again with each read. */
function Clock() {
  useClock();
  return null;
}

export function App() {
  useHotkeys();
  useTheme();
  useZoomKeys();
  return (
    <div className="app">
      <Sidebar />
      <TopBar />
      <Outlet />
      <SlowReads />
      <Clock />
      <Footer />
      <Overlays />
    </div>
  );
}
