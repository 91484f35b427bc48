import { History } from "lucide-react";
import { useEffect, useRef } from "react";
import { Button } from "../../components/Button";
import { Refusal, WHAT_IS_KEPT } from "../../components/imports/ImportOffer";
import { Setting } from "../../components/Setting";
import { startImport, useImportFlow, useImportState, useUnread } from "../../lib/imports/state";
import { ClientRow } from "./ClientRow";

export function ImportSetting() {
  const { data, error } = useImportState();
  const unread = useUnread();
  const asked = useImportFlow((flow) => flow.asked);
  const body = useRef<HTMLDivElement>(null);
  useEffect(() => {
    if (!asked || !data) return;
    // The palette hands the focus back as it closes, so this waits for that.
    const timer = setTimeout(() => {
      if (unread.length > 0 || data.following.length === 0)
        body.current?.querySelector<HTMLElement>("button:enabled")?.focus();
      useImportFlow.setState({ asked: false });
    });
    return () => clearTimeout(timer);
  }, [asked, data, unread.length]);

  return (
    <Setting title="History" about="A client’s history tells which agent made each call, and at what cost.">
      <div className="import-setting" ref={body} aria-busy={!data && !error}>
        {error && <p className="tone-error">{error.message}</p>}
        <p>
          Scry reads a client’s history once you import it: past and future, for every project. {WHAT_IS_KEPT}
        </p>
        {data && (
          <>
            <div className="import-buttons">
              <Button icon={History} disabled={unread.length === 0} onClick={() => startImport()}>
                Import all that is found
              </Button>
              <Refusal />
            </div>
            <ul className="import-clients">
              {data.clients.map((history) => (
                <ClientRow key={history.client} history={history} />
              ))}
            </ul>
          </>
        )}
      </div>
    </Setting>
  );
}
