import { ImportRow } from "../features/imports/ImportRow";
import { SetupScreen } from "../features/setup/SetupScreen";

export const SetupRoute = () => <SetupScreen importRow={<ImportRow />} />;
