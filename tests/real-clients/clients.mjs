// How each client is installed, set up and started, and how its model calls a tool or starts a sub-agent.
//
// The key is the client's name in `scry import`. Paths are below the home, where the project is `shop`.

import { chat, generateContent, messages, responses } from "./apis.mjs";
import { AGENT_TYPES, OWN_SERVER, SERVER } from "./scenario.mjs";

const KEY = "not-a-key";
const agents = (path, write) =>
  Object.fromEntries(AGENT_TYPES.map((type) => [path.replace("*", type), write(type)]));
/** `opening` is the front matter down to the name of the packer's own server. */
const markdown =
  (opening, [command, ...args], more = "") =>
  (type) => {
    const own = `${opening}${OWN_SERVER}:\n      command: ${JSON.stringify(command)}\n      args: ${JSON.stringify(args)}\n${more}`;
    return `---\nname: ${type}\ndescription: The shop's ${type}.\n${type === "packer" ? own : ""}---\nYou are the ${type}.\n`;
  };
const spelled = (name) => (call) => ({ name: name(call), input: call.arguments });
const servers = ([command, ...args]) => ({ mcpServers: { [SERVER]: { command, args } } });
const quiet = (selectedType) => ({
  security: { auth: { selectedType } },
  general: { enableAutoUpdate: false, enableAutoUpdateNotification: false },
  privacy: { usageStatisticsEnabled: false },
  telemetry: { enabled: false },
});

export const CLIENTS = {
  "claude-code": {
    package: "@anthropic-ai/claude-code",
    program: "claude",
    api: messages,
    nests: true,
    ownServers: true,
    checksRules: true,
    // Its model is told only the names of a server's tools, and looks up the rest.
    lookUp: { name: "ToolSearch", input: { query: `+${SERVER}`, max_results: 20 } },
    history: /^\.claude\/projects\/.*\.jsonl?$/,
    files: ({ server, own }) => ({
      ".claude.json": servers(server),
      ...agents(".claude/agents/*.md", markdown("mcpServers:\n  - ", own)),
    }),
    env: ({ url }) => ({
      ANTHROPIC_BASE_URL: url,
      ANTHROPIC_API_KEY: KEY,
      CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: "1",
      DISABLE_AUTOUPDATER: "1",
    }),
    args: (prompt, again) => [
      ...[
        "-p",
        prompt,
        "--permission-mode",
        "dontAsk",
        "--allowedTools",
        `mcp__${SERVER},mcp__${OWN_SERVER},Agent`,
      ],
      ...(again ? ["--continue"] : []),
    ],
    call: spelled(({ server, tool }) => `mcp__${server}__${tool}`),
    start: (subagent_type, prompt) => ({
      name: "Agent",
      input: { subagent_type, prompt, description: "Do a share", run_in_background: false },
    }),
  },

  codex: {
    package: "@openai/codex",
    program: "codex",
    api: responses,
    nests: true,
    scriptsCalls: true,
    checksRules: true,
    // Its model finds the tools from a script too.
    lookUp: { name: "exec", input: "text(ALL_TOOLS.filter(({ name }) => name.startsWith('mcp__')))" },
    history: /^\.codex\/sessions\//,
    files: ({ server: [command, ...args], url, home }) => ({
      ".codex/config.toml": `model_provider = "scripted"
approval_policy = "never"
check_for_update_on_startup = false
mcp_optional_startup_grace_ms = 30000
analytics.enabled = false
features = { plugins = false, apps = false }
model_providers.scripted = { name = "scripted", base_url = "${url}/v1", wire_api = "responses" }

[mcp_servers.${SERVER}]
command = ${JSON.stringify(command)}
args = ${JSON.stringify(args)}
cwd = ${JSON.stringify(`${home}/.codex`)}
`,
      ...agents(
        ".codex/agents/*.toml",
        (type) =>
          `name = "${type}"\ndescription = "The shop's ${type}."\ndeveloper_instructions = "You are the ${type}."\n`,
      ),
    }),
    env: () => ({}),
    args: (prompt, again) => [
      "exec",
      ...(again ? ["resume", "--last"] : []),
      "--skip-git-repo-check",
      prompt,
    ],
    call: (call) =>
      call.direct
        ? { namespace: `mcp__${call.server}`, name: call.tool, input: call.arguments }
        : {
            name: "exec",
            input: `text(await tools.mcp__${call.server}__${call.tool}(${JSON.stringify(call.arguments)}))`,
          },
    start: (agent_type, message) => ({
      namespace: "collaboration",
      name: "spawn_agent",
      input: { agent_type, message, task_name: agent_type, fork_turns: "all" },
    }),
    // Its sub-agents run in the background.
    wait: { namespace: "collaboration", name: "wait_agent", input: { timeout_ms: 10000 } },
  },

  gemini: {
    package: "@google/gemini-cli",
    program: "gemini",
    api: generateContent,
    nests: false,
    ownServers: true,
    history: /^\.gemini\/(projects\.json|tmp\/[^/]+\/(chats\/|\.project_root))/,
    files: ({ server, own, home }) => ({
      ".gemini/settings.json": { ...quiet("gemini-api-key"), ...servers(server) },
      ".gemini/trustedFolders.json": { [`${home}/shop`]: "TRUST_FOLDER" },
      ...agents(".gemini/agents/*.md", markdown("mcp_servers:\n  ", own)),
    }),
    env: ({ url }) => ({ GOOGLE_GEMINI_BASE_URL: url, GEMINI_API_KEY: KEY }),
    args: (prompt, again) => [
      ...["-p", prompt, "-m", "gemini-2.5-pro", "--approval-mode", "yolo"],
      ...(again ? ["--resume", "latest"] : []),
    ],
    call: spelled(({ server, tool }) => `mcp_${server}_${tool}`),
    start: (agent_name, prompt) => ({ name: "invoke_agent", input: { agent_name, prompt } }),
    finish: { name: "complete_task", input: { result: "Done." } },
  },

  opencode: {
    package: "opencode-ai",
    program: "opencode",
    api: chat,
    nests: true,
    history: /^\.local\/share\/opencode\/opencode\.db$/,
    files: ({ server, url }) => ({
      ".config/opencode/opencode.json": {
        autoupdate: false,
        share: "disabled",
        snapshot: false,
        subagent_depth: 2,
        model: "scripted/model",
        provider: {
          scripted: {
            npm: "@ai-sdk/openai-compatible",
            options: { baseURL: `${url}/v1`, apiKey: KEY },
            models: { model: { modalities: { input: ["text", "image"], output: ["text"] } } },
          },
        },
        agent: agents("*", (type) => ({
          mode: "subagent",
          description: `The shop's ${type}.`,
          permission: { task: "allow" },
        })),
        mcp: { [SERVER]: { type: "local", command: server } },
      },
    }),
    env: () => ({
      OPENCODE_DISABLE_MODELS_FETCH: "1",
      OPENCODE_DISABLE_DEFAULT_PLUGINS: "1",
      OPENCODE_DISABLE_LSP_DOWNLOAD: "1",
    }),
    args: (prompt, again) => ["run", ...(again ? ["--continue"] : []), ...prompt.split(" ")],
    call: spelled(({ server, tool }) => `${server}_${tool}`),
    start: (subagent_type, prompt) => ({
      name: "task",
      input: { subagent_type, prompt, description: "Do a share" },
    }),
  },

  copilot: {
    package: "@github/copilot",
    program: "copilot",
    api: chat,
    nests: true,
    ownServers: true,
    killsServers: true,
    // With a provider of the user's own it sends no image, though its history says that it does.
    hidesLostImages: true,
    history: /^\.copilot\/session-state\/[^/]+\/(events\.jsonl|workspace\.yaml)$/,
    files: ({ server, own, home }) => ({
      ".copilot/config.json": { trustedFolders: [`${home}/shop`] },
      "shop/.github/mcp.json": servers(server),
      ...agents("shop/.github/agents/*.agent.md", markdown("mcp-servers:\n  ", own, '      tools: ["*"]\n')),
    }),
    env: ({ url }) => ({
      COPILOT_PROVIDER_BASE_URL: `${url}/v1`,
      COPILOT_PROVIDER_API_KEY: KEY,
      COPILOT_MODEL: "claude-sonnet-4.5",
      COPILOT_OFFLINE: "true",
      COPILOT_AUTO_UPDATE: "false",
    }),
    args: (prompt, again) => [
      "-p",
      prompt,
      "--allow-tool",
      SERVER,
      "--allow-tool",
      OWN_SERVER,
      ...(again ? ["--continue"] : []),
    ],
    call: spelled(({ server, tool }) => `${server}-${tool}`),
    start: (agent_type, prompt) => ({
      name: "task",
      input: { agent_type, prompt, name: agent_type, description: "Do a share", mode: "sync" },
    }),
  },

  qwen: {
    package: "@qwen-code/qwen-code",
    program: "qwen",
    api: chat,
    nests: true,
    ownServers: true,
    history: /^\.qwen\/projects\/[^/]+\/(chats|subagents)\/.*\.jsonl?$/,
    files: ({ server, own }) => ({
      ".qwen/settings.json": { ...quiet("openai"), ...servers(server) },
      ...agents(".qwen/agents/*.md", markdown("mcpServers:\n  ", own)),
    }),
    env: ({ url }) => ({ OPENAI_BASE_URL: `${url}/v1`, OPENAI_API_KEY: KEY, OPENAI_MODEL: "gpt-4o" }),
    args: (prompt, again) => [
      ...[
        "-p",
        prompt,
        "--approval-mode",
        "default",
        "--allowed-tools",
        `mcp__${SERVER},mcp__${OWN_SERVER},agent`,
      ],
      ...(again ? ["--continue"] : []),
    ],
    call: spelled(({ server, tool }) => `mcp__${server}__${tool}`),
    start: (subagent_type, prompt) => ({
      name: "agent",
      input: { subagent_type, prompt, description: "Do a share", run_in_background: false },
    }),
  },
};
