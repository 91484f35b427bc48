import {
  Bug,
  Copy,
  Diff,
  ListFilter,
  ListMinus,
  ListTree,
  Pin,
  PinOff,
  RotateCw,
  SlidersHorizontal,
  Trash2,
} from "lucide-react";
import { type Call, FAILURES } from "../../bindings";
import { MenuItem, MenuSeparator } from "../../components/Menu";
import { copyText } from "../../lib/clipboard";
import { copyBugReport, copyFromCall } from "../../lib/copyCall";
import { showInAgents } from "../../lib/navigation/links";
import { startRuleFor } from "../../lib/rules/drafts";
import { deleteCall, hideLike, openPanel, showOnly, togglePin } from "./callActions";

/** All that can be done with a call, for the right click on its row and the pane's menu. */
export function CallMenuItems({ call }: { call: Call }) {
  const { id, agent } = call;
  const failed = FAILURES.some((status) => status === call.status);
  const kind = call.tool ? "tool" : "method";
  const name = call.tool ?? call.method;
  return (
    <>
      <MenuItem icon={RotateCw} chord="r" onSelect={() => openPanel(id, "replay")}>
        Replay
      </MenuItem>
      <MenuItem icon={Diff} chord="d" onSelect={() => openPanel(id, "diff")}>
        Diff with another call
      </MenuItem>
      <MenuItem icon={ListTree} chord="a" disabled={call.turnId === null} onSelect={() => showInAgents(call)}>
        Open its turn in Agents
      </MenuItem>
      <MenuItem icon={SlidersHorizontal} disabled={!call.tool} onSelect={() => startRuleFor(call)}>
        New rule for this tool…
      </MenuItem>
      <MenuSeparator />
      <MenuItem icon={Copy} chord="shift+c" onSelect={() => copyFromCall(id, "arguments")}>
        Copy the arguments
      </MenuItem>
      <MenuItem
        icon={Copy}
        chord="c"
        disabled={call.resultBytes === null}
        onSelect={() => copyFromCall(id, "result")}
      >
        Copy the result
      </MenuItem>
      {failed && (
        <MenuItem icon={Copy} onSelect={() => copyFromCall(id, "error message")}>
          Copy the error message
        </MenuItem>
      )}
      <MenuItem icon={Copy} onSelect={() => copyText(name, "name")}>
        Copy the {kind}’s name
      </MenuItem>
      <MenuItem icon={Bug} chord="b" onSelect={() => copyBugReport(id)}>
        Copy as bug report
      </MenuItem>
      <MenuSeparator />
      <MenuItem icon={ListFilter} onSelect={() => showOnly(id, "tool")}>
        Filter by {kind} <span className="muted truncate">{name}</span>
      </MenuItem>
      <MenuItem icon={ListFilter} onSelect={() => showOnly(id, "server")}>
        Filter by server <span className="muted truncate">{call.server}</span>
      </MenuItem>
      <MenuItem icon={ListFilter} onSelect={() => showOnly(id, "agent")}>
        Filter by agent <span className="muted truncate">{agent ?? "unknown"}</span>
      </MenuItem>
      {call.sessionId !== null && (
        <MenuItem icon={ListFilter} onSelect={() => showOnly(id, "session")}>
          Filter by its session
        </MenuItem>
      )}
      {failed && (
        <MenuItem icon={ListFilter} onSelect={() => showOnly(id, "cause")}>
          Filter by its error
        </MenuItem>
      )}
      <MenuItem icon={ListMinus} onSelect={() => hideLike(id, "tool")}>
        Filter out this {kind}
      </MenuItem>
      <MenuItem icon={ListMinus} onSelect={() => hideLike(id, "server")}>
        Filter out this server
      </MenuItem>
      <MenuSeparator />
      <MenuItem icon={call.pinned ? PinOff : Pin} chord="shift+p" onSelect={() => togglePin(id)}>
        {call.pinned ? "Unpin" : "Pin"}
      </MenuItem>
      <MenuItem icon={Trash2} chord="delete" onSelect={() => deleteCall(id)}>
        Delete…
      </MenuItem>
    </>
  );
}
