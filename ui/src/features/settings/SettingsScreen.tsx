import { Copy } from "lucide-react";
import type { ReactNode } from "react";
import { IconButton } from "../../components/Button";
import { ErrorState, LoadingState } from "../../components/EmptyState";
import { ModelForm } from "../../components/model/ModelForm";
import { Segmented } from "../../components/Segmented";
import { Setting } from "../../components/Setting";
import { copyText } from "../../lib/clipboard";
import { useAppInfo, useSettings } from "../../lib/data/queries";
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

export function SettingsScreen({ importSetting }: { importSetting: ReactNode }) {
  const settings = useSettings();
  const info = useAppInfo().data;
  if (settings.error) {
    return (
      <ErrorState title="Could not read the settings" error={settings.error} onRetry={settings.refetch} />
    );
  }
  if (!settings.data || !info) return <LoadingState>Reading the settings…</LoadingState>;

  return (
    <div className="settings">
      <h1>Settings</h1>
      <Setting title="Theme">
        <Segmented label="Theme" value={settings.data.theme} options={THEMES} onChange={saveTheme} />
      </Setting>
      {importSetting}
      <Setting
        title="Model"
        about="For Ask, the game’s narrator and `scry serve agent`. Prompts and tool results are sent to this endpoint."
      >
        <ModelForm />
      </Setting>
      <BuiltInServers />
      <RedactionForm saved={settings.data.redaction} />
      <HiddenText />
      <RetentionSettings />
      <CollectorSetting />
      <Setting title="Data directory" about="Everything that Scry records stays here, readable only by you.">
        <Path path={info.dataDir} />
        <p className="muted small">
          To use another, set <code>SCRY_DATA_DIR</code> and wrap your servers again.
        </p>
      </Setting>
      <Setting title="Log" about="Scry’s own failures, for a bug report. It holds no calls and no keys.">
        <Path path={info.logFile} />
      </Setting>
      <Setting title="Version">Scry {info.version}, under the MIT licence</Setting>
    </div>
  );
}
