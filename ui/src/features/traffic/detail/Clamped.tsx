import { type ReactNode, useLayoutEffect, useRef, useState } from "react";
import { Button } from "../../../components/Button";

/** Shows only the start of something long until it is asked for, so that what follows it stays in sight. */
export function Clamped({ what, children }: { what: string; children: ReactNode }) {
  const box = useRef<HTMLDivElement>(null);
  const [isOpen, setOpen] = useState(false);
  const [overflows, setOverflows] = useState(false);
  useLayoutEffect(() => {
    const [outer, inner] = [box.current, box.current?.firstElementChild];
    if (!outer || !inner) return;
    const observer = new ResizeObserver(() => setOverflows(inner.clientHeight > outer.clientHeight + 12));
    observer.observe(outer);
    observer.observe(inner);
    return () => observer.disconnect();
  }, []);
  return (
    <div ref={box} className="clamped" data-open={isOpen}>
      <div>{children}</div>
      {(overflows || isOpen) && (
        <div className="clamped-more">
          <Button variant="link" aria-expanded={isOpen} onClick={() => setOpen(!isOpen)}>
            {isOpen ? "Show less" : `Show all ${what}`}
          </Button>
        </div>
      )}
    </div>
  );
}
