import { expect, test } from "vitest";
import { formatOffset, offsetTicks, panned, showing, zoomed } from "./timescale";

const labels = (from: number, to: number) => offsetTicks({ from, to }, 8).map((tick) => tick.label);

test("zooming keeps the anchor in place", () => {
  expect(zoomed({ from: 0, to: 1000 }, 1000, 2, 200)).toEqual({ from: 100, to: 600 });
});

test("zooming out stays inside the turn, and ends at the whole of it", () => {
  expect(zoomed({ from: 800, to: 1000 }, 1000, 0.5, 900)).toEqual({ from: 600, to: 1000 });
  expect(zoomed({ from: 100, to: 700 }, 1000, 0.5, 400)).toBeNull();
});

test("panning stops at the turn's ends", () => {
  expect(panned({ from: 100, to: 300 }, 1000, -1)).toEqual({ from: 0, to: 200 });
  expect(panned({ from: 700, to: 900 }, 1000, 1)).toEqual({ from: 800, to: 1000 });
});

test("the view moves only for a moment that it does not show", () => {
  expect(showing({ from: 0, to: 200 }, 1000, 150)).toEqual({ from: 0, to: 200 });
  expect(showing({ from: 0, to: 200 }, 1000, 500)).toEqual({ from: 400, to: 600 });
});

test("ticks follow the clock, with only the decimals that tell them apart", () => {
  expect(labels(0, 130_000)).toEqual(["0:00", "0:30", "1:00", "1:30", "2:00"]);
  expect(labels(61_000, 61_250)).toEqual(["1:01.00", "1:01.05", "1:01.10", "1:01.15", "1:01.20", "1:01.25"]);
});

test("an offset has hours only when it needs them", () => {
  expect([1250, 65_000, 7_265_000].map((ms) => formatOffset(ms))).toEqual(["0:01.2", "1:05", "2:01:05"]);
});
