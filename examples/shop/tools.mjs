// The tools of a tea shop. Three of them have a fault, on purpose: the guide finds each one.
import { randomUUID } from "node:crypto";

/** A failure that the caller is told of. Any other error ends the server. */
export class Refusal extends Error {}

const PRODUCTS = [
  { sku: "T-01", name: "Sencha green tea", price: 9.5 },
  { sku: "T-02", name: "Assam black tea", price: 7 },
  { sku: "T-03", name: "Jasmine green tea", price: 11 },
  { sku: "P-01", name: "Cast iron teapot", price: 48 },
];

const ORDERS = [
  { id: 1001, placed: "2026-03-02", sku: "T-01", address: { country: "DE" } },
  { id: 1002, placed: "2026-03-05", sku: "P-01", address: { country: "FR" } },
  { id: 1003, placed: "2026-03-09", sku: "T-02", address: null },
  { id: 1004, placed: "2026-03-12", sku: "T-03", address: { country: "DE" } },
];

const carts = new Map();
const string = (description) => ({ type: "string", description });
const number = (description) => ({ type: "number", description });

function found(thing, what) {
  if (!thing) throw new Refusal(`No such ${what}`);
  return thing;
}

export const tools = {
  search_products: {
    description: "Finds products by a word in their name.",
    inputs: { query: string("The word") },
    run: ({ query }) => PRODUCTS.filter(({ name }) => name.toLowerCase().includes(query.toLowerCase())),
  },
  list_orders: {
    description: "Lists recent orders.",
    inputs: { since: string("How far back to look") },
    // Fault: neither the description nor the error says which form it wants.
    run({ since }) {
      if (!/^\d{4}-\d\d-\d\d$/.test(since)) throw new Refusal("Invalid filter");
      return ORDERS.filter(({ placed }) => placed >= since);
    },
  },
  quote_shipping: {
    description: "Gives the price of shipping an order.",
    inputs: { order: number("The order's id") },
    // Fault: an order without an address crashes the server.
    run(given) {
      const order = ORDERS.find(({ id }) => id === given.order);
      return { price: found(order, "order").address.country === "DE" ? 4.9 : 12.5 };
    },
  },
  read_log: {
    description: "Reads one day of the web shop's access log.",
    inputs: { day: number("The day of the month") },
    // Fault: it has no pages, so every call gives the whole day.
    run: ({ day }) =>
      Array.from({ length: 900 }, (_, line) => {
        const time = new Date(line * 96_000).toISOString().slice(11, 19);
        return `day ${day} ${time} GET /products/${PRODUCTS[line % 4].sku} 200 ${20 + ((line * 37) % 180)} ms`;
      }).join("\n"),
  },
  create_cart: {
    description: "Starts a cart with one product in it.",
    inputs: { sku: string("The product") },
    writes: true,
    run(given) {
      const product = PRODUCTS.find(({ sku }) => sku === given.sku);
      const cart = { id: randomUUID(), total: found(product, "product").price };
      carts.set(cart.id, cart);
      return cart;
    },
  },
  get_cart: {
    description: "Gives a cart and its total.",
    inputs: { id: string("The cart's id") },
    run: ({ id }) => found(carts.get(id), "cart"),
  },
  get_settings: {
    description: "Gives the shop's settings.",
    inputs: {},
    run: () => ({ currency: "EUR", api_key: "made-up-4f9a1c77e2", supplier: "SUP-20417" }),
  },
};
