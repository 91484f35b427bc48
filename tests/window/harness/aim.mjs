// WebDriver finds where an element is, then presses and then releases there, while a live screen may move it.
// Both functions run in the page.

/** Scrolls to `element` and watches where the next click lands. Returns false if it is disabled. */
export function takeAim(element) {
  if ((element.control ?? element).matches(':disabled, [aria-disabled="true"]')) return false;
  // WebKit does not scroll to an element that shows only its edge.
  element.scrollIntoView({ block: "nearest", inline: "nearest" });
  window.aim?.ending.abort();
  // A menu opens at the press, but a plain button also needs the release.
  const needsRelease = element.matches('button:not([aria-haspopup], [role="combobox"], [role="tab"])');
  const aim = { landings: [], awaited: needsRelease ? 2 : 1, ending: new AbortController() };
  window.aim = aim;
  const note = ({ target }) =>
    aim.landings.push(element.contains(target) ? null : target.cloneNode().outerHTML);
  for (const type of ["pointerdown", "pointerup"]) {
    window.addEventListener(type, note, { capture: true, signal: aim.ending.signal });
  }
  return true;
}

/** What took the press or the release in the element's place. Null until the page has had them. */
export function misses() {
  const { landings, awaited, ending } = window.aim;
  if (landings.length < awaited) return null;
  ending.abort();
  return landings.slice(0, awaited).filter(Boolean);
}
