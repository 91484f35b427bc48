import { type Chord, chordLabel } from "../lib/actions/chord";
import "./KeyCap.css";

/** Hidden from assistive technology, so that a button's name is only its words. */
export function KeyCap({ chord, boxed }: { chord: Chord; boxed?: boolean }) {
  return (
    <kbd className="key-cap" data-boxed={boxed} aria-hidden>
      {chordLabel(chord)}
    </kbd>
  );
}
