import type { ReactNode } from "react";
import { create } from "zustand";

export interface Confirmation {
  /** A question: "Delete 3 notes for good?" */
  title: string;
  /** What will happen, or be lost. */
  body?: ReactNode;
  /** The verb on the button: "Delete". */
  action: string;
}

type Asked = Confirmation & { answer: (confirmed: boolean) => void };

export const useConfirmation = create<{ asked: Asked | null }>(() => ({ asked: null }));

/** Asks before something that cannot be undone: `if (await confirm({ title, action })) …`. */
export function confirm(confirmation: Confirmation): Promise<boolean> {
  useConfirmation.getState().asked?.answer(false);
  return new Promise((resolve) => {
    function answer(confirmed: boolean) {
      useConfirmation.setState({ asked: null });
      resolve(confirmed);
    }
    useConfirmation.setState({ asked: { ...confirmation, answer } });
  });
}
