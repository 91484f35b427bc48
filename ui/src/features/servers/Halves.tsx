import { type ReactNode, useLayoutEffect, useRef, useState } from "react";
import { SplitPane } from "../../components/SplitPane";

const WIDE = 600;

interface HalvesProps {
  /** These two are the divider's. */
  id: string;
  label: string;
  children: [ReactNode, ReactNode];
}

/** Side by side where there is room, each scrolling alone; otherwise one above the other. */
export function Halves({ id, label, children }: HalvesProps) {
  const box = useRef<HTMLDivElement>(null);
  const [isWide, setWide] = useState<boolean>();
  useLayoutEffect(() => {
    if (!box.current) return;
    const measure = () => setWide((box.current?.offsetWidth ?? 0) >= WIDE);
    measure();
    const observer = new ResizeObserver(measure);
    observer.observe(box.current);
    return () => observer.disconnect();
  }, []);
  const [first, second] = children.map((half, at) => (
    <div key={at} className="half">
      {half}
    </div>
  ));
  return (
    <div ref={box} className="halves" data-wide={isWide}>
      {isWide && (
        <SplitPane id={id} label={label} side={first} sideAt="left" size="48%" min={260}>
          {second}
        </SplitPane>
      )}
      {isWide === false && [first, second]}
    </div>
  );
}
