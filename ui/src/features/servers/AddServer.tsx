import { useMutation } from "@tanstack/react-query";
import { Play } from "lucide-react";
import { useState } from "react";
import { commands, type NewServer, type ServerKey } from "../../bindings";
import { Button } from "../../components/Button";
import { Labelled } from "../../components/forms/Labelled";
import { TextArea } from "../../components/Input";
import { Prose } from "../../components/Prose";
import { SectionHead } from "../../components/SectionHead";
import { useActions } from "../../lib/actions/registry";
import { queryClient } from "../../lib/data/client";
import { dataOf } from "../../lib/data/ipc";
import { showServer } from "../../lib/navigation/links";
import { setParams } from "../../lib/navigation/location";
import { currentScope } from "../../lib/navigation/scope";
import { startServer } from "../../lib/workbench/control";
import { listingQuery } from "../../lib/workbench/queries";
import { idOf } from "../../lib/workbench/state";

/** Shows and starts a server whose command the user has just typed. */
export async function startAdded(key: ServerKey) {
  const { servers } = await queryClient.fetchQuery(listingQuery(currentScope().project));
  const command = servers.find((entry) => idOf(entry.key) === idOf(key))?.command;
  showServer(key);
  if (command) void startServer(key, command);
}

interface Field {
  name: keyof NewServer;
  label: string;
  placeholder: string;
  note?: string;
  rows?: number;
}

const TARGET = {
  name: "command",
  label: "Command or URL",
  placeholder: "node build/server.js   or   http://localhost:3000/mcp",
} as const;

const COMMAND_FIELDS: Field[] = [
  { ...TARGET, note: "Quote words as in a shell. A command is run directly, with your login shell’s PATH." },
  { name: "variables", label: "Environment", placeholder: "NAME=value, one on each line", rows: 3 },
  { name: "folder", label: "Working directory", placeholder: "~" },
  { name: "name", label: "Name", placeholder: "taken from the command" },
];

const URL_FIELDS: Field[] = [
  {
    ...TARGET,
    note: "Streamable HTTP, HTTP+SSE or WebSocket. If the server asks for a sign-in, your browser opens.",
  },
  { name: "headers", label: "Headers", placeholder: "Name: value, one on each line", rows: 3 },
  { name: "name", label: "Name", placeholder: "taken from the URL" },
];

export function AddServer({ project }: { project: string | null }) {
  const [server, setServer] = useState<NewServer>({
    name: "",
    command: "",
    variables: "",
    headers: "",
    folder: project ?? "",
  });
  const adding = useMutation({
    mutationFn: () => dataOf(commands.addServer(server)).then(startAdded),
    gcTime: 0,
  });
  const close = () => setParams("servers", { pane: "server" });
  const fields = /^\s*(http|ws)s?:\/\//i.test(server.command) ? URL_FIELDS : COMMAND_FIELDS;
  const ready = server.command.trim() !== "" && !adding.isPending;
  useActions("Add server", [
    { label: "Add and start", keys: ["mod+enter"], hint: "Start", run: adding.mutate, disabled: !ready },
    { keys: ["esc"], hint: "Cancel", run: close },
  ]);

  return (
    <section className="server-detail server-form" aria-label="Add server">
      <SectionHead title="Add server" note="kept until Scry closes; no config is changed" />
      <div className="form">
        {fields.map(({ name, label, note, ...rest }) => (
          <Labelled key={name} label={label} note={note}>
            {(id) => (
              <TextArea
                id={id}
                name={name}
                autoFocus={name === "command"}
                value={server[name]}
                onChange={(text) => setServer({ ...server, [name]: text })}
                {...rest}
              />
            )}
          </Labelled>
        ))}
        {adding.error && (
          <p className="field-fault" role="alert">
            Could not add it: <Prose text={adding.error.message} />
          </p>
        )}
        <div className="form-row">
          <Button
            variant="filled"
            icon={Play}
            chord="mod+enter"
            disabled={!ready}
            onClick={() => adding.mutate()}
          >
            Add and start
          </Button>
          <Button variant="ghost" onClick={close}>
            Cancel
          </Button>
        </div>
      </div>
    </section>
  );
}
