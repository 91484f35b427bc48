import { type PointerEvent, type RefObject, useEffect, useEffectEvent, useRef } from "react";
import { useActions } from "../../../lib/actions/registry";
import { setZoom, useAgentsView } from "../view";
import { panned, showing, zoomed } from "./timescale";

/** Less movement than this is a click. */
const DRAG_PX = 4;

interface ZoomOptions {
  length: number;
  /** The start of the selected call, which zooming keeps in place and which is kept in view. */
  focus: number | undefined;
  /** Takes the wheel. */
  surface: RefObject<HTMLElement | null>;
  /** Spans the view from left to right. */
  axis: RefObject<HTMLElement | null>;
}

/** Zooms and pans by key, wheel and drag. */
export function useZoom({ length, focus, surface, axis }: ZoomOptions) {
  const zoom = useAgentsView((view) => view.zoom);
  // Several wheel events can come between two renders, so each starts from the store.
  const current = () => useAgentsView.getState().zoom ?? { from: 0, to: length };
  function zoomBy(factor: number) {
    const { from, to } = current();
    const anchor = focus !== undefined && from <= focus && focus <= to ? focus : (from + to) / 2;
    setZoom(zoomed({ from, to }, length, factor, anchor));
  }
  const panBy = (share: number) => zoom && setZoom(panned(current(), length, share));
  useActions("Waterfall", [
    { label: "Zoom in", keys: ["+", "="], hint: "Zoom", run: () => zoomBy(2) },
    { label: "Zoom out", keys: ["-"], hint: "Zoom", run: () => zoomBy(0.5) },
    { label: "Fit the whole turn", keys: ["0"], hint: "Fit", run: () => setZoom(null), disabled: !zoom },
    { keys: ["h", "shift+left"], hint: "Pan", run: () => panBy(-0.25), disabled: !zoom },
    { keys: ["l", "shift+right"], hint: "Pan", run: () => panBy(0.25), disabled: !zoom },
  ]);

  const reveal = useEffectEvent((moment: number) => zoom && setZoom(showing(zoom, length, moment)));
  useEffect(() => {
    if (focus !== undefined) reveal(focus);
  }, [focus]);

  const onWheel = useEffectEvent((event: WheelEvent) => {
    const box = axis.current?.getBoundingClientRect();
    if (!box) return;
    const { from, to } = current();
    if (event.ctrlKey || event.metaKey) {
      const share = Math.max(0, Math.min(1, (event.clientX - box.left) / box.width));
      setZoom(zoomed({ from, to }, length, 2 ** (-event.deltaY / 120), from + share * (to - from)));
    } else if (event.shiftKey || Math.abs(event.deltaX) > Math.abs(event.deltaY)) {
      panBy((event.deltaX || event.deltaY) / box.width);
    } else return;
    event.preventDefault();
  });
  // React's own wheel listener is passive, and could not stop the lanes from scrolling.
  useEffect(() => {
    const element = surface.current;
    const listener = (event: WheelEvent) => onWheel(event);
    element?.addEventListener("wheel", listener, { passive: false });
    return () => element?.removeEventListener("wheel", listener);
  }, [surface]);

  const drag = useRef<{ x: number; moved: boolean } | null>(null);
  const dragging = {
    onPointerDown(event: PointerEvent) {
      const onScrollbar = event.target === event.currentTarget;
      drag.current = zoom && event.button === 0 && !onScrollbar ? { x: event.clientX, moved: false } : null;
    },
    onPointerMove(event: PointerEvent) {
      if (!drag.current || !axis.current || event.buttons !== 1) return;
      const by = drag.current.x - event.clientX;
      if (!drag.current.moved && Math.abs(by) < DRAG_PX) return;
      event.currentTarget.setPointerCapture(event.pointerId);
      drag.current = { x: event.clientX, moved: true };
      panBy(by / axis.current.clientWidth);
    },
    onClickCapture(event: { stopPropagation(): void }) {
      if (drag.current?.moved) event.stopPropagation();
      drag.current = null;
    },
  };

  return { view: zoom ?? { from: 0, to: length }, isZoomed: zoom !== null, zoomBy, dragging };
}
