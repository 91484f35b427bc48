import { RangeMenu } from "../components/RangeMenu";
import { LiveSwitch } from "./LiveSwitch";
import { OwnCallsSwitch } from "./OwnCallsSwitch";
import { Palette } from "./Palette";
import { ProjectSwitcher } from "./ProjectSwitcher";
import "./TopBar.css";

export function TopBar({ showsCalls }: { showsCalls: boolean }) {
  return (
    <header className="top-bar">
      <ProjectSwitcher />
      <Palette />
      {showsCalls && <OwnCallsSwitch />}
      {showsCalls && <RangeMenu />}
      {showsCalls && <LiveSwitch />}
    </header>
  );
}
