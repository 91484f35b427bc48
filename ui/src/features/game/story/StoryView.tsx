import { Fragment, useLayoutEffect, useRef, useState } from "react";
import type { GameSoFar, GameView } from "../../../bindings";
import { Banner } from "../../../components/Banner";
import { Button } from "../../../components/Button";
import { Prose } from "../../../components/Prose";
import { useActions } from "../../../lib/actions/registry";
import { countOf } from "../../../lib/format/quantities";
import { showSettings } from "../../../lib/navigation/links";
import { openScreen } from "../../../lib/navigation/location";
import { resume } from "../../../lib/navigation/scope";
import { heroOf } from "../sheet/describe";
import { isNarratorsMove, kindOf, restart, useActivity } from "../state";
import { Choices } from "./Choices";
import { Narrating } from "./Narrating";
import { paragraphsOf } from "./prose";
import { Chosen, Paragraph, TurnText } from "./TurnText";
import "./StoryView.css";

/** A longer reason is a last passage rather than the ending's name. */
const LONGEST_NAME = 80;

function Ending({ game }: { game: GameView }) {
  const reason = game.ending?.reason ?? "";
  return (
    <section className="tale-ending" aria-label="The ending">
      <p className="small muted">The end, after {countOf(game.turn.number, "turn")}</p>
      {reason.length <= LONGEST_NAME ? (
        <h3>{reason}</h3>
      ) : (
        paragraphsOf([reason]).map((text, index) => <Paragraph key={index} text={text} />)
      )}
      <div>
        <Button once variant="filled" chord="r" onClick={() => restart(game)}>
          Play again
        </Button>
        <Button
          once
          onClick={() => {
            resume();
            openScreen("overview", {}, { since: "1h", withoutOwn: false });
          }}
        >
          See the charts
        </Button>
      </div>
    </section>
  );
}

export function StoryView({ open }: { open: GameSoFar }) {
  const { game, story } = open;
  const activity = useActivity(game.id);
  const [whole, setWhole] = useState(false);
  const view = useRef<HTMLElement>(null);
  const current = useRef<HTMLDivElement>(null);
  const hero = heroOf(game.state)?.name;
  const earlier = story.slice(0, -1);
  const previous = earlier.at(-1);
  const settled = !isNarratorsMove(game);

  const page = (by: number) => view.current?.scrollBy({ top: by * 0.85 * view.current.clientHeight });
  useActions("Game", [
    {
      label: whole ? "Hide the story so far" : "Show the story so far",
      keys: ["h"],
      hint: "Story so far",
      run: () => setWhole(!whole),
      disabled: !previous,
    },
    { keys: ["pagedown", "space"], run: () => page(1) },
    { keys: ["pageup"], run: () => page(-1) },
  ]);

  // A new turn starts at the top of the view, and the whole story at its beginning.
  // biome-ignore lint/correctness/useExhaustiveDependencies: a new turn is the reason to scroll
  useLayoutEffect(() => {
    current.current?.scrollIntoView({ block: "start" });
  }, [game.turn.number]);
  useLayoutEffect(() => {
    if (whole) view.current?.scrollTo({ top: 0 });
    else current.current?.scrollIntoView({ block: "start" });
  }, [whole]);

  return (
    <>
      {activity.problem && (
        <Banner
          tone="error"
          action={
            kindOf(open) === "model" && (
              <Button variant="link" onClick={() => showSettings("model")}>
                Model settings
              </Button>
            )
          }
        >
          <Prose text={activity.problem} />
        </Banner>
      )}
      <section ref={view} className="tale" aria-label="The story">
        <div className="tale-earlier">
          {earlier.length > 1 && !whole && (
            <Button variant="link" onClick={() => setWhole(true)}>
              Read the story from the start
            </Button>
          )}
          {earlier.slice(whole ? 0 : -1).map((turn) => (
            <Fragment key={turn.number}>
              <TurnText turn={turn} hero={hero} settled />
              {turn !== previous && <Chosen turn={turn} />}
            </Fragment>
          ))}
        </div>
        <div ref={current} className="tale-current" aria-live="polite">
          {previous && <Chosen turn={previous} />}
          <TurnText turn={game.turn} hero={hero} settled={settled} />
          {game.phase === "waiting" && <Choices key={game.turn.number} game={game} />}
          {game.phase === "over" && <Ending game={game} />}
          {!settled && <Narrating open={open} activity={activity} />}
        </div>
      </section>
    </>
  );
}
