import { useMutation } from "@tanstack/react-query";
import { Play } from "lucide-react";
import { commands, type NewServer, type ServerKey } from "../../bindings";
import { Banner } from "../../components/Banner";
import { Button } from "../../components/Button";
import { Labelled } from "../../components/forms/Labelled";
import { TextArea } from "../../components/Input";
import { Prose } from "../../components/Prose";
import { SectionHead } from "../../components/SectionHead";
import { useActions } from "../../lib/actions/registry";
import { queryClient } from "../../lib/data/client";
import { dataOf } from "../../lib/data/ipc";
import { useDraft } from "../../lib/drafts";
import { showServer } from "../../lib/navigation/links";
import { setParams } from "../../lib/navigation/location";
import { currentScope, useProject } from "../../lib/navigation/scope";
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

/** Only the fields that were typed in, so that the folder follows the project. */
const useTyped = () => useDraft<Partial<NewServer>>("add server", {});

/** Opens the form with this name in it. */
export function useAddingAs(name: string) {
  const [, setTyped] = useTyped();
  return () => {
    setTyped((typed) => ({ ...typed, name }));
    setParams("servers", { pane: "add" }, { push: true });
  };
}

export function AddServer() {
  const project = useProject();
  const [typed, setTyped, discard] = useTyped();
  const server = { name: "", command: "", variables: "", headers: "", folder: project ?? "", ...typed };
  const adding = useMutation({
    async mutationFn(replace: boolean) {
      const result = await dataOf(commands.addServer(server, replace));
      if (result.is === "name_taken") return result;
      await startAdded(result.key);
      discard();
      return null;
    },
    gcTime: 0,
  });
  const taken = adding.data;
  const close = () => setParams("servers", { pane: "server" });
  function cancel() {
    discard();
    close();
  }
  const fields = /^\s*(http|ws)s?:\/\//i.test(server.command) ? URL_FIELDS : COMMAND_FIELDS;
  const ready = server.command.trim() !== "" && !adding.isPending;
  useActions("Add server", [
    {
      label: "Add and start",
      keys: ["mod+enter"],
      hint: "Start",
      run: () => adding.mutate(false),
      disabled: !ready,
    },
    { keys: ["esc"], hint: "Close", run: close },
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
                onChange={(text) => {
                  adding.reset();
                  setTyped({ ...typed, [name]: text });
                }}
                {...rest}
              />
            )}
          </Labelled>
        ))}
        <div className="form-row">
          <Button
            once
            variant="filled"
            icon={Play}
            chord="mod+enter"
            disabled={!ready}
            onClick={() => adding.mutate(false)}
          >
            Add and start
          </Button>
          <Button variant="ghost" onClick={cancel}>
            Cancel
          </Button>
        </div>
        {taken && (
          <Banner
            tone="error"
            action={
              <Button once variant="link" onClick={() => adding.mutate(true)}>
                {taken.byConfig ? "Replace it until Scry closes" : "Replace it"}
              </Button>
            }
          >
            {taken.byConfig ? "A config has a server" : "You have added a server"} named{" "}
            <code>{taken.name}</code>. Give this one another name.
          </Banner>
        )}
        {adding.error && (
          <Banner tone="error">
            Could not add it: <Prose text={adding.error.message} />
          </Banner>
        )}
      </div>
    </section>
  );
}
