import { useState } from "react";
import type { Notice } from "../../bindings";

export interface NoticeRow {
  key: string;
  notice: Notice;
  /** Its cause has gone since it was shown. */
  isOver?: boolean;
}

/** A notice's message and time change while it lasts, so they are no part of its key. */
function rowsOf(notices: Notice[]): NoticeRow[] {
  const names = notices.map(({ id, kind, server }) => JSON.stringify([id, kind, server]));
  return notices.map((notice, at) => {
    const namesakes = names.slice(0, at).filter((name) => name === names[at]).length;
    return { key: `${names[at]} ${namesakes}`, notice };
  });
}

/**
 * While `holds`, the rows change only at the user's hand, so that nothing below them moves. A new notice waits, and
 * one that has ended keeps its row.
 */
export function useHeldNotices(notices: Notice[], holds: boolean) {
  const live = rowsOf(notices);
  const [held, setHeld] = useState<NoticeRow[] | null>(null);
  if (holds !== (held !== null)) setHeld(holds ? live : null);
  const among = (rows: NoticeRow[], { key }: NoticeRow) => rows.find((row) => row.key === key);
  const rows = held?.map((row) => among(live, row) ?? { ...row, isOver: true }) ?? live;
  return {
    rows,
    waiting: live.filter((row) => !among(rows, row)).map(({ notice }) => notice),
    showWaiting: () => setHeld(live),
    remove: (key: string) => setHeld((rows) => rows?.filter((row) => row.key !== key) ?? null),
  };
}
