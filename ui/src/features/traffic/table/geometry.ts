// Every line has the same height, so positions are arithmetic and cost nothing per row.

export const LINE_HEIGHT = 26;

/** Web views misplace anything in a taller element. A longer list scrolls in proportion instead. */
const MAX_HEIGHT = 16_000_000;
const OVERSCAN = 6;

export interface Viewport {
  scrollTop: number;
  height: number;
}

export function contentHeight(lines: number): number {
  return Math.min(lines * LINE_HEIGHT, MAX_HEIGHT);
}

/** Pixels of the list per pixel of scrolling. */
function stretch(lines: number, height: number): number {
  const full = lines * LINE_HEIGHT;
  return full <= MAX_HEIGHT ? 1 : (full - height) / (MAX_HEIGHT - height);
}

/** The lines to draw, `first` to before `end`, and where in the content the first one goes. */
export function visibleLines(lines: number, { scrollTop, height }: Viewport) {
  const scrolled = Math.max(0, Math.min(scrollTop, contentHeight(lines) - height));
  const offset = scrolled * stretch(lines, height);
  const first = Math.max(0, Math.floor(offset / LINE_HEIGHT) - OVERSCAN);
  const end = Math.min(lines, Math.ceil((offset + height) / LINE_HEIGHT) + OVERSCAN);
  return { first, end, top: Math.round(scrolled + first * LINE_HEIGHT - offset) };
}

/** The nearest scroll position at which the whole of `line` is visible. */
export function scrollTopShowing(line: number, lines: number, { scrollTop, height }: Viewport): number {
  const factor = stretch(lines, height);
  const highest = Math.floor((line * LINE_HEIGHT) / factor);
  const lowest = Math.ceil(((line + 1) * LINE_HEIGHT - height) / factor);
  return Math.min(highest, Math.max(lowest, scrollTop));
}

/** The progress lines that are open under the call at `index`. */
export interface Fold {
  index: number;
  lines: number;
}

/** Which call a line belongs to, and which of its updates it is if it is inside the fold. */
export function lineContent(line: number, fold: Fold | null): { index: number; update?: number } {
  if (!fold || line <= fold.index) return { index: line };
  if (line > fold.index + fold.lines) return { index: line - fold.lines };
  return { index: fold.index, update: line - fold.index - 1 };
}

export function lineOfCall(index: number, fold: Fold | null): number {
  return fold && index > fold.index ? index + fold.lines : index;
}

const PAGE = 40;

/** The rows to fetch: whole pages with a margin, so that scrolling a little asks for nothing. */
export function pageAround(firstIndex: number, lastIndex: number) {
  const offset = Math.max(0, Math.floor((firstIndex - PAGE / 2) / PAGE) * PAGE);
  return { offset, limit: Math.ceil((lastIndex + PAGE / 2) / PAGE) * PAGE - offset };
}
