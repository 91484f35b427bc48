import { CornerDownRight, Dice1, Dice2, Dice3, Dice4, Dice5, Dice6 } from "lucide-react";
import { memo } from "react";
import type { GameTurn } from "../../../bindings";
import { chipsOf } from "./chips";
import { optionOf, paragraphsOf, rollOf, runsOf } from "./prose";

const DICE = [Dice1, Dice2, Dice3, Dice4, Dice5, Dice6];

export function Emphasised({ text }: { text: string }) {
  return runsOf(text).map((run, index) => (run.emphasised ? <em key={index}>{run.text}</em> : run.text));
}

export function Paragraph({ text }: { text: string }) {
  const roll = rollOf(text);
  if (!roll) {
    return (
      <p className="tale-text" dir="auto">
        <Emphasised text={text} />
      </p>
    );
  }
  return (
    <p className="tale-roll">
      <span role="img" aria-label={`Rolled ${roll.faces.join(" and ")}`}>
        {roll.faces.map((face, index) => {
          const Die = DICE[face - 1] ?? Dice1;
          return <Die key={index} />;
        })}
      </span>
      {roll.sum}
      <strong className={roll.passed ? "tone-ok" : "tone-error"}>
        {roll.passed ? "Success" : "Failure"}
      </strong>
    </p>
  );
}

export function Chosen({ turn }: { turn: GameTurn }) {
  const option = turn.options[turn.selectedIndex ?? -1];
  if (option === undefined) return null;
  return (
    <p className="tale-chosen">
      <CornerDownRight />
      <span>
        You chose: <Emphasised text={optionOf(option).text} />
      </span>
    </p>
  );
}

interface TurnTextProps {
  turn: GameTurn;
  hero: string | undefined;
  /** Changes are shown with the prompt, when they have stopped merging. */
  settled: boolean;
}

export const TurnText = memo(function TurnText({ turn, hero, settled }: TurnTextProps) {
  const chips = settled ? chipsOf(turn.changes, hero) : [];
  return (
    <>
      {paragraphsOf(turn.passages).map((text, index) => (
        <Paragraph key={index} text={text} />
      ))}
      {chips.length > 0 && (
        <ul className="tale-chips" aria-label="What changed">
          {chips.map(({ text, tone, title }, index) => (
            <li key={index} className="truncate" data-tone={tone} data-tooltip={title}>
              {text}
            </li>
          ))}
        </ul>
      )}
    </>
  );
});
