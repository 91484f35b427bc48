import { expect, test } from "vitest";
import { baseName, shortenHome } from "./paths";

test("only a whole home directory becomes a tilde", () => {
  expect(shortenHome("/home/dev/shop", "/home/dev")).toBe("~/shop");
  expect(shortenHome("/home/devon/shop", "/home/dev")).toBe("/home/devon/shop");
});

test("a folder's name is found on every platform, with or without a final separator", () => {
  expect([baseName("/code/shop/"), baseName("C:\\code\\shop"), baseName("/")]).toEqual(["shop", "shop", "/"]);
});
