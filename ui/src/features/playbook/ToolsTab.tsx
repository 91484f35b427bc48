import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { useState } from "react";
import { commands, type PlaybookDefaults, type ToolsOptions } from "../../bindings";
import { NotLoaded } from "../../components/Loaded";
import { seriesColour, useServerColour } from "../../components/ServerName";
import { dataOf } from "../../lib/data/ipc";
import { keys } from "../../lib/data/keys";
import { stoppable } from "../../lib/data/stopping";
import { useProject } from "../../lib/navigation/scope";
import { FileStatus, WritePane } from "./AgentFile";
import { CheckboxRow } from "./CheckboxRow";
import { LeftOutList } from "./LeftOutList";
import { countLessons, LessonList } from "./lessons/LessonList";
import { PlaybookPanes } from "./PlaybookPanes";
import { Preview } from "./Preview";
import { ToolsControls } from "./ToolsControls";
import { usePlaybookView } from "./view";
import { Weights } from "./Weights";

/** While it is `frozen`, new calls do not change it, so that a diff holds still under the reader. */
function usePlaybook(options: ToolsOptions, frozen = false) {
  return useQuery({
    queryKey: (frozen ? keys.stored : keys.reports)("toolsPlaybook", options),
    queryFn: ({ signal }) => stoppable(signal, (ticket) => dataOf(commands.toolsPlaybook(options, ticket))),
    placeholderData: keepPreviousData,
    gcTime: 0,
  });
}

export function ToolsTab({ defaults }: { defaults: PlaybookDefaults }) {
  const project = useProject();
  const { tools, writing } = usePlaybookView();
  const colourOf = useServerColour();
  // A file is trusted and often committed, so what it holds is ticked apart from what an agent is told.
  const [forFile, setForFile] = useState({ errorText: false, values: false });
  const options = { ...defaults.tools, ...tools, project };
  const { data: playbook, error, refetch } = usePlaybook(options);
  const filed = usePlaybook({ ...options, file: true, include: { ...options.include, ...forFile } }, writing);

  function centre() {
    if (error || !playbook) return <NotLoaded query={{ error, refetch }} what="the calls" />;
    if (!writing) {
      return (
        <Preview
          texts={playbook}
          statements={playbook.sections.flatMap((section) => section.statements)}
          lessons={{
            note: countLessons(playbook.lessons),
            list: <LessonList lessons={playbook.lessons} options={options} />,
          }}
        />
      );
    }
    return (
      <WritePane playbook="tools" markdown={filed.isPlaceholderData ? undefined : filed.data?.markdown}>
        <p>
          Agents trust this file and teams commit it, so it quotes values only in lessons that you accept.
        </p>
        <CheckboxRow
          checked={forFile.errorText}
          onChange={(errorText) => setForFile({ ...forFile, errorText })}
        >
          Also what servers said in errors
        </CheckboxRow>
        <CheckboxRow checked={forFile.values} onChange={(values) => setForFile({ ...forFile, values })}>
          Also argument values
        </CheckboxRow>
      </WritePane>
    );
  }
  const summary = playbook && (
    <>
      <Weights
        tokens={playbook.tokens}
        budget={playbook.budget}
        parts={playbook.sections.map(({ server, tokens }) => ({
          name: server ?? "Intro",
          tokens,
          colour: server === null ? seriesColour(-1) : colourOf(server),
        }))}
      />
      <LeftOutList leftOut={playbook.leftOut} options={options} />
      <FileStatus playbook="tools" markdown={filed.data?.markdown} />
    </>
  );
  const controls = <ToolsControls options={options} ranges={defaults.ranges} playbook={playbook} />;
  return (
    <PlaybookPanes controls={controls} summary={summary}>
      {centre()}
    </PlaybookPanes>
  );
}
