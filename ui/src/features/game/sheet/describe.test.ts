import { expect, test } from "vitest";
import { describe, type Entry } from "./describe";
import { textOf } from "./values";

const lines = (entries: Entry[] = []) =>
  entries.map(({ label, value, max }) => `${label} ${textOf(value)}${max ? `/${max}` : ""}`);

test("the usual state has a hero, bars, scores, a foe, items and a place", () => {
  const { hero, others, inventory, world } = describe({
    title: "T",
    characters: [
      { name: "Mira", class: "Thief", level: 2, hp: 16, max_hp: 20, mood: "wary", stats: { wits: 3 } },
    ],
    foe: { name: "Troll", hp: 3, maxHp: 8 },
    inventory: ["Rope", { name: "Bandage", quantity: 2, note: "clean" }],
    world: { location: "Mill" },
  });
  expect([hero?.name, hero?.role]).toEqual(["Mira", "Thief, level 2"]);
  expect([lines(hero?.entries), lines(hero?.scores)]).toEqual([["HP 16/20", "Mood wary"], ["Wits 3"]]);
  expect(hero?.entries[0]?.field).toBe("characters[0].hp");
  expect(others.map(({ name, entries }) => [name, ...lines(entries)])).toEqual([["Troll", "HP 3/8"]]);
  expect(inventory).toEqual([{ name: "Rope" }, { name: "Bandage", count: 2, note: "clean" }]);
  expect(lines(world)).toEqual(["Location Mill"]);
});

test("characters keyed by name, bars as objects and items as counts are understood", () => {
  const { hero, others, inventory } = describe({
    characters: {
      mira: { health: { current: 3, max: 9 }, items: { goldCoin: 12, map: true, key: false } },
      Bo: {},
    },
  });
  expect([hero?.name, lines(hero?.entries), others[0]?.name]).toEqual(["Mira", ["Health 3/9"], "Bo"]);
  expect(inventory).toEqual([{ name: "Gold coin", count: 12 }, { name: "Map" }]);
});

test("what has no usual place is listed, however it is shaped", () => {
  const sheet = describe({
    characters: 7,
    inventory: [null, 4, [1, 2], { a: 1 }],
    ship: { hull: { fore: { x: [true] } } },
    _own: 1,
  });
  expect(sheet.hero).toBeUndefined();
  expect(sheet.inventory?.map((item) => item.name)).toEqual(["4", "1, 2", "A: 1"]);
  expect(lines(sheet.world)).toEqual(["Characters 7", "Ship › Hull › Fore X: yes"]);
  expect(describe({})).toEqual({ others: [], world: [] });
  expect(textOf("x".repeat(999))).toMatch(/^x{240}…$/);
});
