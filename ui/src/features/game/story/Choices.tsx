import { useEffect, useRef } from "react";
import type { GameView } from "../../../bindings";
import { KeyCap } from "../../../components/KeyCap";
import { useActions } from "../../../lib/actions/registry";
import { choose } from "../state";
import { optionOf } from "./prose";
import { Emphasised } from "./TurnText";

const KEYS = 9;

/** A turn is told in a blink, so a key that is held would choose in turns that nobody has read. */
function ignoreRepeat(event: KeyboardEvent) {
  if (event.repeat && /^\d$/.test(event.key) && !(event.target instanceof HTMLInputElement))
    event.preventDefault();
}

export function Choices({ game }: { game: GameView }) {
  const list = useRef<HTMLOListElement>(null);
  const { options } = game.turn;
  useEffect(() => {
    window.addEventListener("keydown", ignoreRepeat, true);
    return () => window.removeEventListener("keydown", ignoreRepeat, true);
  }, []);

  function move(by: 1 | -1) {
    const buttons = [...(list.current?.querySelectorAll("button") ?? [])];
    const at = buttons.findIndex((button) => button.matches(":focus"));
    buttons.at(at === -1 ? Math.min(by, 0) : (at + by) % buttons.length)?.focus();
  }
  useActions("Game", [
    ...options
      .slice(0, KEYS)
      .map((_, index) => ({ keys: [`${index + 1}`], hint: "Choose", run: () => choose(game, index) })),
    { keys: ["up"], hint: "Move", run: () => move(-1) },
    { keys: ["down"], hint: "Move", run: () => move(1) },
  ]);

  return (
    <ol ref={list} className="tale-choices" aria-label="Your choices">
      {options.map(optionOf).map(({ text, hint }, index) => (
        <li key={index}>
          {/* The second click of a double click would land in the next turn. */}
          <button type="button" onClick={(event) => event.detail < 2 && choose(game, index)}>
            {index < KEYS && <KeyCap chord={`${index + 1}`} boxed />}
            <span className="tale-option" dir="auto">
              <Emphasised text={text} />
            </span>
            {hint && <span className="tale-hint">{hint}</span>}
          </button>
        </li>
      ))}
    </ol>
  );
}
