import { ImportSetting } from "../features/imports/ImportSetting";
import { SettingsScreen } from "../features/settings/SettingsScreen";

export const SettingsRoute = () => <SettingsScreen importSetting={<ImportSetting />} />;
