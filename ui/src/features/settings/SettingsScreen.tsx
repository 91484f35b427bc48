import { Copy } from "lucide-react";
import type { ReactNode } from "react";
import type { AppInfo, Preferences, Theme } from "../../bindings";
import { IconButton } from "../../components/Button";
import { Loaded } from "../../components/Loaded";
import { ModelForm } from "../../components/model/ModelForm";
import { PickRow } from "../../components/PickRow";
import { Segmented } from "../../components/Segmented";
import { Setting } from "../../components/Setting";
import { useActions } from "../../lib/actions/registry";
import { copyText } from "../../lib/clipboard";
import { useAppInfo, useSettings } from "../../lib/data/queries";
import { showSettings } from "../../lib/navigation/links";
import { useParam } from "../../lib/navigation/location";
import type { SettingsSection } from "../../lib/navigation/screens";
import { saveTheme, THEMES } from "../../lib/theme";
import { BuiltInServers } from "./built-in/BuiltInServers";
import { CollectorSetting } from "./CollectorSetting";
import { HiddenText } from "./HiddenText";
import { RedactionForm } from "./RedactionForm";
import { RetentionSettings } from "./RetentionSettings";
import "./SettingsScreen.css";

function Path({ path }: { path: string }) {
  return (
    <div className="settings-path">
      <code>{path}</code>
      <IconButton icon={Copy} label="Copy the path" onClick={() => copyText(path, "path")} />
    </div>
  );
}

function General({ theme, info }: { theme: Theme; info: AppInfo }) {
  return (
    <>
      <Setting title="Theme">
        <Segmented label="Theme" value={theme} options={THEMES} onChange={saveTheme} />
      </Setting>
      <Setting
        title="Data directory"
        about="Everything that Scry records stays here, readable only by you. To use another, set `SCRY_DATA_DIR` and wrap your servers again."
      >
        <Path path={info.dataDir} />
      </Setting>
      <Setting title="Log" about="Scry’s own failures, for a bug report. It holds no calls and no keys.">
        <Path path={info.logFile} />
      </Setting>
      <Setting title="Version">Scry {info.version}, under the MIT licence</Setting>
    </>
  );
}

const SECTIONS: Record<SettingsSection, string> = {
  general: "General",
  history: "History",
  model: "Model",
  "built-in": "Built-in servers",
  redaction: "Redaction",
  storage: "Storage",
  collector: "Collector",
};
const IDS = Object.keys(SECTIONS) as SettingsSection[];

export function SettingsScreen({ importSetting }: { importSetting: ReactNode }) {
  const section = useParam("settings", "section");
  const settings = useSettings();
  const info = useAppInfo();
  const step = (by: number) => showSettings(IDS.at((IDS.indexOf(section) + by) % IDS.length) ?? section);
  useActions("Settings", [
    { keys: ["["], hint: "Switch section", run: () => step(-1) },
    { keys: ["]"], hint: "Switch section", run: () => step(1) },
    ...IDS.map((id) => ({ label: `Settings: ${SECTIONS[id]}`, run: () => showSettings(id) })),
  ]);

  // What loads comes last in its section, or brings along all that follows it, so nothing is pushed down.
  const withSettings = (show: (saved: Preferences, info: AppInfo) => ReactNode) => (
    <Loaded query={settings} what="the settings">
      {(saved) => (
        <Loaded query={info} what="the settings">
          {(info) => show(saved, info)}
        </Loaded>
      )}
    </Loaded>
  );
  const content: Record<SettingsSection, ReactNode> = {
    general: withSettings(({ theme }, info) => <General theme={theme} info={info} />),
    history: importSetting,
    model: (
      <Setting
        title="Model"
        about="For Ask, the game’s narrator and `scry serve agent`. Prompts and tool results are sent to this endpoint."
      >
        <ModelForm />
      </Setting>
    ),
    "built-in": <BuiltInServers />,
    redaction: withSettings(({ redaction }) => (
      <>
        <RedactionForm saved={redaction} />
        <HiddenText />
      </>
    )),
    storage: <RetentionSettings />,
    collector: <CollectorSetting />,
  };
  return (
    <div className="settings">
      <div className="settings-sections">
        <h1>Settings</h1>
        <section className="pick-list" aria-label="Sections">
          {IDS.map((id) => (
            <PickRow key={id} current={id === section} onClick={() => showSettings(id)}>
              {SECTIONS[id]}
            </PickRow>
          ))}
        </section>
      </div>
      <div key={section} className="settings-section">
        {content[section]}
      </div>
    </div>
  );
}
