import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { FolderOpen, Maximize2, Minimize2, X } from "lucide-react";
import { useState } from "react";
import { commands } from "../../../bindings";
import { IconButton } from "../../../components/Button";
import { Loaded } from "../../../components/Loaded";
import { Pane } from "../../../components/Pane";
import { useActions } from "../../../lib/actions/registry";
import { dataOf } from "../../../lib/data/ipc";
import { keys } from "../../../lib/data/keys";
import { useDraft } from "../../../lib/drafts";
import { baseName } from "../../../lib/format/paths";
import { setParams } from "../../../lib/navigation/location";
import { useProject } from "../../../lib/navigation/scope";
import { listingQuery } from "../../../lib/workbench/queries";
import { TestForm } from "./TestForm";
import { chooseTest, setOutcome } from "./testRun";
import "./replay.css";

/** A capture, to be run against a server. */
export function TestPane({ path }: { path: string }) {
  const [wide, setWide] = useState(false);
  const [server, setServer] = useDraft<string | null>(`test server ${path}`, null);
  const setup = useQuery({
    queryKey: keys.stored("testPlan", path, server),
    queryFn: () => dataOf(commands.planTest(path, server)),
    placeholderData: keepPreviousData,
    staleTime: 0,
  });
  const listing = useQuery(listingQuery(useProject()));
  const close = () => setParams("traffic", { test: null });
  const resize = wide ? "Shrink" : "Widen";
  useActions("Test", [
    { label: `${resize} the test`, keys: ["f"], hint: resize, run: () => setWide(!wide) },
    { label: "Close the test", keys: ["esc"], hint: "Close", run: wide ? () => setWide(false) : close },
  ]);
  function chooseServer(name: string) {
    setOutcome(path, null);
    setServer(name);
  }

  return (
    <Pane label="Test" wide={wide}>
      <header className="pane-head">
        <div className="pane-title">
          <h2 className="truncate" data-tooltip={path}>
            {baseName(path)}
          </h2>
          <div className="pane-buttons">
            <IconButton icon={FolderOpen} label="Open another test" onClick={chooseTest} />
            <IconButton
              icon={wide ? Minimize2 : Maximize2}
              label={resize}
              chord="f"
              onClick={() => setWide(!wide)}
            />
            <IconButton icon={X} label="Close" chord="esc" onClick={close} />
          </div>
        </div>
      </header>
      <div className="pane-body test" data-scrolls>
        <Loaded query={setup} what="the test">
          {(setup) => (
            <Loaded query={listing} what="the servers">
              {({ servers }) => (
                <TestForm path={path} setup={setup} entries={servers} onServer={chooseServer} />
              )}
            </Loaded>
          )}
        </Loaded>
      </div>
    </Pane>
  );
}
