import * as Radix from "@radix-ui/react-toast";
import { Check, CircleX, Copy, X } from "lucide-react";
import { useRef } from "react";
import { isOverlayOpen } from "../lib/actions/hotkeys";
import { useActions } from "../lib/actions/registry";
import { type Announcement, dismissAnnouncement, useAnnouncements } from "../lib/announce";
import { copyText } from "../lib/clipboard";
import { Button, IconButton } from "./Button";
import { Prose } from "./Prose";
import "./Menu.css";
import "./Toasts.css";

const NEWS_MS = 3000;
const UNDO_MS = 15_000;
/** A click that selects some of the text is no swipe. */
const NEVER_SWIPED = Number.POSITIVE_INFINITY;

/** The `ref` of a bar at the foot of a screen, whose buttons a toast would otherwise cover. */
export function keepToastsAbove(bar: HTMLElement) {
  const { style } = document.documentElement;
  const lift = () => style.setProperty("--toasts-lift", `${bar.offsetHeight}px`);
  const observer = new ResizeObserver(lift);
  observer.observe(bar);
  lift();
  return () => {
    observer.disconnect();
    style.removeProperty("--toasts-lift");
  };
}

function Undo({ id, undo }: { id: number; undo: () => void }) {
  function run() {
    dismissAnnouncement(id);
    undo();
  }
  useActions("Undo", [{ label: "Undo", keys: ["u"], hint: "Undo", run }]);
  return (
    <Button once variant="ghost" chord="u" onClick={run}>
      Undo
    </Button>
  );
}

function Toast({ id, text, failed, undo }: Announcement) {
  const isNews = !failed && !undo;
  // Radix closes a toast on any Esc. One that was meant for the screen must leave an error or an Undo alone.
  const isScreensEscape = useRef(false);
  function close() {
    if (!isScreensEscape.current) dismissAnnouncement(id);
    isScreensEscape.current = false;
  }
  return (
    <Radix.Root
      open
      className="popover toast"
      data-failed={failed}
      data-news={isNews}
      type={failed ? "foreground" : "background"}
      duration={failed ? Number.POSITIVE_INFINITY : undo ? UNDO_MS : NEWS_MS}
      onOpenChange={close}
      onEscapeKeyDown={({ target }) => {
        const isInToast = target instanceof Element && target.closest(".toast");
        isScreensEscape.current = !isNews && !isInToast && !isOverlayOpen();
      }}
    >
      {failed ? <CircleX className="tone-error" /> : <Check className="muted" />}
      <Radix.Description className="toast-text">
        <Prose text={text} />
      </Radix.Description>
      {undo && <Undo id={id} undo={undo} />}
      {failed && (
        <>
          <IconButton icon={Copy} label="Copy the error" onClick={() => copyText(text, "error")} />
          <IconButton icon={X} label="Dismiss" onClick={() => dismissAnnouncement(id)} />
        </>
      )}
    </Radix.Root>
  );
}

/** Shows what `announce` says. */
export function Toasts() {
  const { shown } = useAnnouncements();
  const failures = shown.filter(({ failed }) => failed);
  const disabled = failures.length === 0;
  useActions("Errors", [
    { keys: ["f8"], hint: "Errors", disabled },
    {
      label: "Copy the errors",
      run: () => copyText(failures.map(({ text }) => text).join("\n"), "errors"),
      disabled,
    },
    {
      label: "Dismiss the errors",
      run: () => {
        for (const { id } of failures) dismissAnnouncement(id);
      },
      disabled,
    },
  ]);
  return (
    <Radix.Provider swipeThreshold={NEVER_SWIPED}>
      {shown.map((announcement) => (
        <Toast key={announcement.id} {...announcement} />
      ))}
      <Radix.Viewport className="toasts" />
    </Radix.Provider>
  );
}
