import { useLayoutEffect, useRef, useState } from "react";
import { flushSync } from "react-dom";
import type { Viewport } from "./geometry";

/** Follows the scroll position and size of the element that gets `ref`. */
export function useViewport() {
  const ref = useRef<HTMLTableSectionElement>(null);
  const [viewport, setViewport] = useState<Viewport & { width: number }>({
    scrollTop: 0,
    height: window.innerHeight,
    width: window.innerWidth,
  });

  useLayoutEffect(() => {
    const element = ref.current;
    if (!element) return;
    const measure = () =>
      setViewport({ scrollTop: element.scrollTop, height: element.clientHeight, width: element.offsetWidth });
    measure();
    // Drawn before the next paint, or fast scrolling would show an empty table.
    const onScroll = () => flushSync(measure);
    const observer = new ResizeObserver(measure);
    observer.observe(element);
    element.addEventListener("scroll", onScroll, { passive: true });
    return () => {
      observer.disconnect();
      element.removeEventListener("scroll", onScroll);
    };
  }, []);

  return [ref, viewport] as const;
}
