import type { ReactNode } from "react";
import type { CallEdit, CallReport } from "../../../bindings";
import { Banner } from "../../../components/Banner";
import { Button } from "../../../components/Button";
import { Segmented } from "../../../components/Segmented";
import { useDraft } from "../../../lib/drafts";
import { countOf, formatCompact } from "../../../lib/format/quantities";
import { showAllCalls, showCall, showRule } from "../../../lib/navigation/links";
import { describeApplied, describeEdit, isFault } from "../../../lib/rules/actions";

interface Reply {
  result: string | null;
  error: string | null;
}

function ReadOn({ edit: { continues }, by }: { edit: CallEdit; by: number[] }) {
  if (continues !== null) {
    return (
      <Button variant="link" onClick={() => showCall(continues)}>
        Open the call that was capped
      </Button>
    );
  }
  return (
    by.length > 0 && (
      <Button variant="link" onClick={() => showAllCalls(`id:${by.join(",")}`)}>
        The client read on, in {countOf(by.length, "call")}
      </Button>
    )
  );
}

/** What rules did to the call, with a way to each. */
export function RuleEdits({ detail: { call, delivered } }: { detail: CallReport }) {
  const { edit } = call;
  if (!edit) return null;
  return (
    <Banner tone={edit.rules.some(({ action }) => isFault(action)) ? "warn" : "info"}>
      {edit.rules.length === 0 && <p>{describeEdit(call)}</p>}
      {edit.rules.map(({ id, action }) => (
        <p key={`${id} ${action}`}>
          <Button variant="link" onClick={() => showRule(Number(id))}>
            Rule {id}
          </Button>
          : {describeApplied(action, call)}
        </p>
      ))}
      {edit.intervention && <p className="muted">It is left out of the server’s statistics and checks.</p>}
      <ReadOn edit={edit} by={delivered?.readOnBy ?? []} />
    </Banner>
  );
}

const sized = (label: string, tokens?: number | null) => (
  <>
    {label}
    {tokens != null && <span className="muted"> ~{formatCompact(tokens)}</span>}
  </>
);

interface EitherReplyProps {
  detail: CallReport;
  children: (reply: Reply, title: string) => ReactNode;
}

/** The call's response. If a rule edited it, the user switches between the server's and the client's. */
export function EitherReply({ detail, children }: EitherReplyProps) {
  const { call, delivered } = detail;
  const [side, setSide] = useDraft<"client" | "server">("reply side", "client");
  const titleOf = ({ result }: Reply) => (result ? "Result" : "JSON-RPC error");
  if (!delivered) return children(detail, titleOf(detail));
  const hasBoth = Boolean(detail.result ?? detail.error);
  const isServers = hasBoth && side === "server";
  return (
    <>
      {hasBoth && (
        <div className="reply-sides">
          <Segmented
            label="Which response"
            value={side}
            onChange={setSide}
            options={[
              { value: "client", label: sized("Client got", call.edit?.deliveredTokens) },
              { value: "server", label: sized("Server sent", call.edit?.sentTokens) },
            ]}
          />
          <span className="muted">tokens, estimated</span>
        </div>
      )}
      {!isServers && delivered.approximate && (
        <Banner tone="info">The stored result is redacted or cut, so this part is not exact.</Banner>
      )}
      {isServers
        ? children(detail, titleOf(detail))
        : children(delivered, `${titleOf(delivered)}${hasBoth ? "" : " from Scry"}`)}
    </>
  );
}
