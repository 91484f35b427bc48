import { useLocation } from "../lib/navigation/location";
import { History } from "./History";
import { LiveSwitch } from "./LiveSwitch";
import { OverrideNote } from "./OverrideNote";
import { OwnCallsSwitch } from "./OwnCallsSwitch";
import { Palette } from "./Palette";
import { ProjectSwitcher } from "./ProjectSwitcher";
import { RangeMenu } from "./RangeMenu";
import { SCREENS } from "./screens";
import "./TopBar.css";

export function TopBar() {
  const showsCalls = useLocation(({ screen }) => SCREENS[screen].showsCalls);
  return (
    <header className="top-bar">
      <History />
      <ProjectSwitcher />
      {showsCalls && <OverrideNote />}
      <Palette />
      {showsCalls && (
        <>
          <OwnCallsSwitch />
          <RangeMenu />
          <LiveSwitch />
        </>
      )}
    </header>
  );
}
