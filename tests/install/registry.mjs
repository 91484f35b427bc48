// An npm registry on loopback that has some packed packages, so that npm itself chooses among them.
import { createHash } from "node:crypto";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createServer } from "node:http";
import { gunzipSync } from "node:zlib";

function manifestOf(tarball) {
  const tar = gunzipSync(tarball);
  for (let at = 0; at < tar.length; ) {
    const size = Number.parseInt(tar.toString("ascii", at + 124, at + 136), 8);
    const isManifest = tar.toString("ascii", at, at + 100).startsWith("package/package.json\0");
    if (isManifest) return JSON.parse(tar.toString("utf8", at + 512, at + 512 + size));
    at += 512 + Math.ceil(size / 512) * 512;
  }
  throw new Error("the package has no package.json");
}

export async function startRegistry(files) {
  const pages = new Map();
  const server = createServer(({ url }, response) => {
    response.writeHead(pages.has(url) ? 200 : 404).end(pages.get(url) ?? "{}");
  }).listen(0, "127.0.0.1");
  await once(server, "listening");
  const url = `http://127.0.0.1:${server.address().port}`;
  for (const tarball of files.map((file) => readFileSync(file))) {
    const manifest = manifestOf(tarball);
    const { name, version } = manifest;
    const integrity = `sha512-${createHash("sha512").update(tarball).digest("base64")}`;
    const versions = { [version]: { ...manifest, dist: { tarball: `${url}/${name}.tgz`, integrity } } };
    pages.set(`/${name}`, JSON.stringify({ name, "dist-tags": { latest: version }, versions }));
    pages.set(`/${name}.tgz`, tarball);
  }
  return { url, close: () => server.close().closeAllConnections() };
}
