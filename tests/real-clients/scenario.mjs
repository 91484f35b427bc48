// What the scripted model does. A part is one agent in one turn, and each of its steps is one reply.

export const SERVER = "shop";
/** The packer's own file declares this one. */
export const OWN_SERVER = "depot";
export const AGENT_TYPES = ["buyer", "packer", "auditor"];

const call = (tool, args = {}, more = {}) => ({ server: SERVER, tool, arguments: args, ...more });
const start = (part) => ({ start: part });
/** Held until the other sub-agent is as far, and then for `delay` ms. */
const alongside = (tool, delay) => call(tool, { about: "the same" }, { meet: tool, delay });
/** A call whose result the model must be handed by the client, and not by a script of its own. */
const direct = (tool, args) => call(tool, args, { direct: true });

export const PARTS = {
  first: {
    agent: "main",
    turn: 0,
    steps: [
      [call("note", { about: "opening" })],
      [direct("refund", { about: "order 0" })],
      [start("buying"), start("packing")],
      [call("note", { about: "the same" })],
    ],
  },
  buying: {
    agent: "buyer",
    turn: 0,
    steps: [[alongside("wait", 0)], [alongside("ticket", 0)], [start("auditing")]],
  },
  packing: {
    agent: "packer",
    turn: 0,
    steps: [
      [alongside("wait", 700)],
      [alongside("ticket", 0)],
      [direct("letter")],
      [call("note", { about: "own" }, { server: OWN_SERVER })],
    ],
  },
  auditing: { agent: "auditor", turn: 0, nested: true, steps: [[call("note", { about: "nested" })]] },
  second: {
    agent: "main",
    turn: 1,
    steps: [
      [
        call("note", { about: "the same" }),
        call("note", { about: "twice" }),
        call("note", { about: "twice" }),
      ],
      [direct("photo")],
      [direct("stock")],
      [direct("stock_json")],
      [direct("orders", { count: 1000 })],
    ],
  },
};

export const PROMPTS = ["Open the shop. (part: first)", "Take stock. (part: second)"];
export const briefOf = (part) => `Do your share. (part: ${part})`;

/** The part that the last of an agent's prompts names. */
export function partOf(prompts) {
  return [...prompts.join("\n").matchAll(/\(part: (\w+)\)/g)].at(-1)?.[1];
}
