import * as Radix from "@radix-ui/react-tooltip";
import { useEffect, useId, useState } from "react";
import { createPortal, flushSync } from "react-dom";
import "./Menu.css";
import "./Tooltip.css";

const DELAY_MS = 500;
const MAX_LENGTH = 600;

interface Shown {
  element: Element;
  text: string;
  box: DOMRect;
}

const isCut = (element: Element): boolean =>
  element.scrollWidth > element.clientWidth ||
  element.scrollHeight > element.clientHeight + 2 ||
  [...element.children].some(isCut);

/** Null if it would only repeat what can be read there. */
function tooltipOf(element: Element): Shown | null {
  const text = element.getAttribute("data-tooltip");
  if (!text || !element.isConnected || (text === element.textContent && !isCut(element))) return null;
  return { element, text, box: element.getBoundingClientRect() };
}

function useShown() {
  const [shown, setShown] = useState<Shown | null>(null);
  useEffect(() => {
    let timer: number | undefined;
    let current: Element | null = null;
    let isShown = false;
    function hide() {
      clearTimeout(timer);
      isShown = false;
      setShown(null);
    }
    function follow({ target }: Event) {
      const element = target instanceof Element ? target.closest("[data-tooltip]") : null;
      if (element === current) return;
      // Along a row of buttons, only the first tooltip keeps the user waiting.
      const delay = isShown ? 0 : DELAY_MS;
      current = element;
      hide();
      if (!element) return;
      timer = window.setTimeout(() => {
        const next = tooltipOf(element);
        isShown = next !== null;
        setShown(next);
      }, delay);
    }
    function leave() {
      current = null;
      hide();
    }
    const listening = new AbortController();
    const on = (type: string, listener: (event: Event) => void) =>
      window.addEventListener(type, listener, { capture: true, passive: true, signal: listening.signal });
    on("pointerover", follow);
    on("pointerout", (event) => (event as PointerEvent).relatedTarget === null && leave());
    // Only Tab: a tooltip on each focus that a dialog or an arrow key moves would be in the way.
    on("keyup", (event) => (event as KeyboardEvent).key === "Tab" && follow(event));
    on("focusout", (event) => event.target === current && leave());
    // It must be gone before Radix sees the key, or it would keep Esc from a dialog or the screen.
    on("keydown", () => (isShown ? flushSync(hide) : hide()));
    for (const type of ["pointerdown", "wheel"]) on(type, hide);
    return () => {
      listening.abort();
      clearTimeout(timer);
    };
  }, []);

  useEffect(() => {
    if (!shown) return;
    // A live list can take the element away, or move it, while the pointer rests.
    const timer = setInterval(() => {
      const now = tooltipOf(shown.element);
      if (now?.text !== shown.text || now.box.y !== shown.box.y) setShown(null);
    }, 200);
    return () => clearInterval(timer);
  }, [shown]);
  return shown;
}

/**
 * The one tooltip, for whichever element with `data-tooltip` is pointed at or reached by Tab. An attribute costs
 * a table's cells nothing, and works on a disabled button.
 */
export function Tooltip() {
  const shown = useShown();
  const id = useId();
  useEffect(() => {
    if (!shown || shown.element.hasAttribute("aria-describedby")) return;
    shown.element.setAttribute("aria-describedby", id);
    return () => shown.element.removeAttribute("aria-describedby");
  }, [shown, id]);
  if (!shown) return null;

  const { text, box } = shown;
  const { top, left, width, height } = box;
  return createPortal(
    <Radix.Provider disableHoverableContent>
      <Radix.Root key={`${top} ${left}`} open>
        <Radix.Trigger asChild>
          <span className="tooltip-anchor" style={{ top, left, width, height }} />
        </Radix.Trigger>
        <Radix.Content className="popover tooltip" side="bottom" sideOffset={4} collisionPadding={8}>
          <span id={id}>{text.length > MAX_LENGTH ? `${text.slice(0, MAX_LENGTH)}…` : text}</span>
        </Radix.Content>
      </Radix.Root>
    </Radix.Provider>,
    document.body,
  );
}
