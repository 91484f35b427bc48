import { expect, test } from "vitest";
import type { StateChange } from "../../../bindings";
import { chipsOf } from "./chips";

const BLANK = { owner: null, initialValue: null, finalValue: null, amount: null, added: [], removed: [] };

function chips(field: string, name: string, rest: Partial<StateChange>) {
  const label = rest.owner ? `${rest.owner}'s ${name}` : name;
  const change = { ...BLANK, field, name, label, description: "", timestamp: "", ...rest };
  return chipsOf([change], "Mira").map(({ text, tone }) => `${text} (${tone})`);
}

test("a chip names its owner unless that is the hero, and is coloured only where good and bad are plain", () => {
  expect(chips("characters[0].hp", "HP", { owner: "Mira", amount: -4 })).toEqual(["HP −4 (loss)"]);
  expect(chips("characters[0].fear", "Fear", { owner: "Mira", amount: 1 })).toEqual(["Fear +1 (loss)"]);
  expect(chips("foe.hp", "HP", { owner: "Troll", amount: -2 })).toEqual(["Troll's HP −2 (neutral)"]);
  expect(chips("story.chapter", "Chapter", { amount: 1 })).toEqual(["Chapter +1 (neutral)"]);
});

test("items, counts and things that have gone read as they would be said", () => {
  expect(chips("inventory", "Inventory", { added: ["Key"], removed: ["Rope"] })).toEqual([
    "+ Key (gain)",
    "− Rope (loss)",
  ]);
  expect(chips("inventory[0].quantity", "Quantity", { owner: "Cake", amount: -1 })).toEqual([
    "Cake −1 (loss)",
  ]);
  expect(chips("foe", "Foe", { initialValue: { name: "Troll" } })).toEqual([
    "Foe: no longer Troll (neutral)",
  ]);
});
