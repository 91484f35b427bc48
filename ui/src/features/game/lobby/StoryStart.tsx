import { useMutation, useQuery } from "@tanstack/react-query";
import { FolderOpen, X } from "lucide-react";
import { useState } from "react";
import { commands, type LoadedStory, type StoryFault, type StorySummary } from "../../../bindings";
import { Banner } from "../../../components/Banner";
import { Button, IconButton } from "../../../components/Button";
import { LoadingState } from "../../../components/EmptyState";
import { Prose } from "../../../components/Prose";
import { useActions } from "../../../lib/actions/registry";
import { announceFailure } from "../../../lib/announce";
import { dataOf } from "../../../lib/data/ipc";
import { keys } from "../../../lib/data/keys";
import { baseName } from "../../../lib/format/paths";
import { countOf } from "../../../lib/format/quantities";
import { begin, useActivity } from "../state";

function Faults({ faults }: { faults: StoryFault[] }) {
  return (
    <ul className="tale-faults">
      {faults.map(({ line, place, message }, index) => (
        <li key={index}>
          <span className="muted">Line {line}</span>
          <span>
            <Prose text={place ? `${place}: ${message}` : message} />
          </span>
        </li>
      ))}
    </ul>
  );
}

function Verdict({ file, loaded }: { file: string; loaded: LoadedStory }) {
  if (loaded.is === "faulty") {
    return (
      <Banner tone="error">
        {file} was not loaded. It has {countOf(loaded.faults.length, "error")}:
        <Faults faults={loaded.faults} />
      </Banner>
    );
  }
  const { proven, states, warnings } = loaded.report;
  return (
    <Banner tone={proven && warnings.length === 0 ? "info" : "warn"}>
      Loaded {file}.{" "}
      {proven
        ? `An ending can be reached from each of its ${countOf(states, "state")}.`
        : `The search stopped after ${countOf(states, "state")}, so a dead end may lie beyond them.`}
      <Faults faults={warnings} />
    </Banner>
  );
}

export function StoryStart() {
  const { busy } = useActivity();
  const stories = useQuery({
    queryKey: keys.manual("stories"),
    queryFn: () => dataOf(commands.listStories()),
  });
  const [path, setPath] = useState<string>();
  const load = useMutation({
    mutationFn: (path: string) => dataOf(commands.loadStory(path)),
    onMutate: setPath,
    onSuccess: () => stories.refetch(),
  });
  const loadedId = load.data?.is === "loaded" && load.data.story.id;
  const main = stories.data?.find((story) => story.id === loadedId) ?? stories.data?.[0];
  const failure = load.error ?? stories.error;

  const play = ({ id }: StorySummary) => begin({ kind: "story", id });
  const pick = () =>
    dataOf(commands.chooseFiles("Load a story file")).then(
      ([path]) => path && load.mutate(path),
      announceFailure("choose a file"),
    );
  const remove = ({ title }: StorySummary) =>
    dataOf(commands.removeStory(title)).then(() => stories.refetch(), announceFailure("remove the story"));
  useActions("Game", [
    {
      label: "Start a new game",
      keys: ["enter"],
      hint: "Start",
      run: () => main && play(main),
      disabled: !main,
    },
    { label: "Load a story file…", keys: ["o"], hint: "Load a story", run: pick },
  ]);

  // Or the list would push the button below it from under the pointer.
  if (stories.isPending) return <LoadingState>Reading the stories…</LoadingState>;
  return (
    <>
      <p className="lobby-lead">
        Every move is a real MCP call to Scry’s game server, so playing fills Traffic and the charts. It needs
        no client, key or network.
      </p>
      <ul className="lobby-stories">
        {stories.data?.map((story) => (
          <li key={story.id}>
            <div>
              <h3>{story.title}</h3>
              {story.blurb && <p className="lobby-blurb">{story.blurb}</p>}
              <p className="small muted">
                {countOf(story.scenes, "scene")} · {countOf(story.endings, "ending")} ·{" "}
                {story.builtIn ? "about ten minutes" : "your story"}
              </p>
            </div>
            {!story.builtIn && (
              <IconButton
                once
                icon={X}
                label={`Remove “${story.title}” from this list`}
                onClick={() => remove(story)}
              />
            )}
            <Button
              once
              variant={story === main ? "filled" : "outline"}
              chord={story === main ? "enter" : undefined}
              disabled={busy}
              onClick={() => play(story)}
            >
              Start
            </Button>
          </li>
        ))}
      </ul>
      <div className="lobby-row">
        <Button icon={FolderOpen} chord="o" disabled={load.isPending} onClick={pick}>
          Load a story file…
        </Button>
        {path && !load.isPending && <Button onClick={() => load.mutate(path)}>Load it again</Button>}
        <span className="small muted">
          <Prose
            text={
              load.isPending
                ? "Playing every path through it…"
                : "`scry story print` gives you one to start from."
            }
          />
        </span>
      </div>
      {failure && <Banner tone="error">{failure.message}</Banner>}
      {load.data && path && <Verdict file={baseName(path)} loaded={load.data} />}
    </>
  );
}
