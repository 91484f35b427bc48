import { commands } from "../../bindings";
import { announce, announceFailure } from "../../lib/announce";
import { dataOf } from "../../lib/data/ipc";
import { baseName } from "../../lib/format/paths";
import { countOf } from "../../lib/format/quantities";
import { openScreen } from "../../lib/navigation/location";
import { useRuleDrafts } from "../../lib/rules/drafts";

export function exportRules() {
  dataOf(commands.exportRules()).then(
    (saved) => saved && announce(`Exported ${countOf(saved.rules, "rule")} to ${saved.path}`),
    announceFailure("export the rules"),
  );
}

async function previewFiles() {
  const paths = await dataOf(commands.chooseFiles("Import rules"));
  if (paths.length === 0) return;
  const files = await Promise.all(paths.map((path) => dataOf(commands.previewRulesImport(path))));
  const imported = {
    file: paths.map(baseName).join(", "),
    rules: files.flatMap(({ rules }) => rules),
    skipped: files.flatMap(({ skipped }) => skipped),
  };
  useRuleDrafts.setState({ imported });
  openScreen("rules", { pane: "import" });
}

/** Only shows what the files hold. */
export const chooseImport = () => void previewFiles().catch(announceFailure("read the rules"));
