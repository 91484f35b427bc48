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
  const aim = { pressed: null, released: !needsRelease, ending: new AbortController() };
  window.aim = aim;
  const judge = (event) => {
    const isOnTarget = element.contains(event.target);
    aim.pressed ??= isOnTarget;
    aim.released ||= isOnTarget && event.type === "click";
  };
  for (const type of ["pointerdown", "mousedown", "click"]) {
    window.addEventListener(type, judge, { capture: true, signal: aim.ending.signal });
  }
  return true;
}

/** Whether the last click was pressed and released on the element. */
export function hasHit() {
  const { pressed, released, ending } = window.aim;
  ending.abort();
  return pressed === true && released;
}
