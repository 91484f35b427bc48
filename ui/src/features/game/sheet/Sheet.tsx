import { type ReactNode, useMemo, useState } from "react";
import type { GameView, StateChange } from "../../../bindings";
import { Button } from "../../../components/Button";
import { signed, toneOf } from "../story/chips";
import { describe, type Entry, type Item, type Part } from "./describe";
import { textOf } from "./values";
import "./Sheet.css";

const MOST_CELLS = 24;
const TONES = { gain: "tone-ok", loss: "tone-error", neutral: "muted" };

type Changes = StateChange[];

/** The first few of a list that may be endless, and the rest on request. */
function Few<Member>({
  of,
  first,
  children,
}: {
  of: Member[];
  first: number;
  children: (member: Member, index: number) => ReactNode;
}) {
  const [limit, setLimit] = useState(first);
  return (
    <>
      {of.slice(0, limit).map(children)}
      {of.length > limit && (
        <Button variant="link" className="sheet-more" onClick={() => setLimit(limit + 200)}>
          {of.length - limit} more
        </Button>
      )}
    </>
  );
}

function Delta({ change }: { change?: StateChange }) {
  return change?.amount ? <span className={TONES[toneOf(change)]}>{signed(change.amount)}</span> : null;
}

/** One cell for each point, if there are few. What was just lost is outlined. */
function Bar({ value, before, max }: { value: number; before: number; max: number }) {
  if (Number.isInteger(max) && Number.isInteger(value) && max <= MOST_CELLS) {
    return (
      <div className="sheet-bar" aria-hidden>
        {Array.from({ length: max }, (_, cell) => (
          <i key={cell} data-cell={cell < value ? "full" : cell < before ? "lost" : "empty"} />
        ))}
      </div>
    );
  }
  const share = (amount: number) => Math.min(Math.max(amount / max, 0), 1);
  const widths = {
    full: share(value),
    lost: share(before) - share(value),
    empty: 1 - share(Math.max(value, before)),
  };
  return (
    <div className="sheet-bar" aria-hidden>
      {Object.entries(widths).map(
        ([cell, width]) => width > 0 && <i key={cell} data-cell={cell} style={{ flexGrow: width * 100 }} />,
      )}
    </div>
  );
}

function Row({ entry: { field, label, value, max }, changes }: { entry: Entry; changes: Changes }) {
  const change = changes.find((change) => change.field === field);
  const isNumber = typeof value === "number";
  return (
    <div className="sheet-row">
      <span className="sheet-label">{label}</span>
      <span className={isNumber ? "sheet-number" : "sheet-words"} dir="auto">
        <Delta change={change} /> {isNumber ? <strong>{textOf(value)}</strong> : textOf(value)}
        {max !== undefined && <span className="muted"> / {textOf(max)}</span>}
      </span>
      {isNumber && max !== undefined && max > 0 && (
        <Bar value={value} before={value - (change?.amount ?? 0)} max={max} />
      )}
    </div>
  );
}

function Rows({ entries, changes }: { entries: Entry[]; changes: Changes }) {
  return (
    <Few of={entries} first={12}>
      {(entry, index) => <Row key={index} entry={entry} changes={changes} />}
    </Few>
  );
}

function Character({ part, changes, lead }: { part: Part; changes: Changes; lead?: boolean }) {
  const name = textOf(part.name ?? (lead ? "You" : "Unnamed"));
  return (
    <section className="sheet-part" data-lead={lead} aria-label={name}>
      <header>
        <h3>{name}</h3>
        {part.role && <p className="muted">{part.role}</p>}
      </header>
      <Rows entries={part.entries} changes={changes} />
      {part.scores.length > 0 && (
        <div className="sheet-scores">
          <Few of={part.scores} first={12}>
            {({ field, label, value }) => (
              <div key={field}>
                <p className="truncate" data-tooltip={label}>
                  {label}
                </p>
                <strong>{textOf(value)}</strong>{" "}
                <Delta change={changes.find((change) => change.field === field)} />
              </div>
            )}
          </Few>
        </div>
      )}
    </section>
  );
}

function Inventory({ items, changes }: { items: Item[]; changes: Changes }) {
  const gained = changes.flatMap((change) => change.added);
  return (
    <section className="sheet-part" aria-label="Inventory">
      <h3>
        Inventory <span className="sheet-count">{items.length || "empty"}</span>
      </h3>
      <Few of={items} first={12}>
        {({ name, count = 1, note }, index) => (
          <p key={index} className="sheet-item" data-tooltip={note ? `${name}: ${note}` : name}>
            <span className="truncate">{name}</span>
            {count !== 1 && <span className="number muted">× {textOf(count)}</span>}
            {gained.includes(name) ? (
              <span className="sheet-note tone-ok">new</span>
            ) : (
              <span className="sheet-note truncate muted">{note}</span>
            )}
          </p>
        )}
      </Few>
    </section>
  );
}

export function Sheet({ game }: { game: GameView }) {
  const { hero, others, inventory, world } = useMemo(() => describe(game.state), [game.state]);
  const { changes } = game.turn;
  return (
    <aside className="sheet" aria-label="Character sheet">
      {hero && <Character lead part={hero} changes={changes} />}
      <Few of={others} first={3}>
        {(part) => <Character key={part.field} part={part} changes={changes} />}
      </Few>
      {inventory && <Inventory items={inventory} changes={changes} />}
      {world.length > 0 && (
        <section className="sheet-part" aria-label="World">
          <Rows entries={world} changes={changes} />
        </section>
      )}
      {!hero && !inventory && others.length + world.length === 0 && (
        <p className="sheet-part muted">The narrator keeps no characters or items in this game’s state.</p>
      )}
    </aside>
  );
}
