// Finds and drives Chromium. Run as a program, it fails if there is none.

import { existsSync } from "node:fs";
import { readFile } from "node:fs/promises";
import { createServer } from "node:http";
import { delimiter, extname, join } from "node:path";
import { fileURLToPath } from "node:url";

const NAMES = ["chromium", "chromium-browser", "google-chrome"];
const TYPES = {
  ".html": "text/html",
  ".js": "text/javascript",
  ".mjs": "text/javascript",
  ".css": "text/css",
  ".wasm": "application/wasm",
};

function findChromium() {
  const onPath = process.env.PATH.split(delimiter).flatMap((folder) => NAMES.map((name) => join(folder, name)));
  return (process.env.CHROMIUM ? [process.env.CHROMIUM] : onPath).find(existsSync);
}

const MISSING = "No Chromium: put it on PATH, or set CHROMIUM to its full path.";

/** Opens a page of a folder that is served on loopback, until the test `t` ends. */
export async function openPage(t, folder, path) {
  const executablePath = findChromium();
  if (!executablePath) throw new Error(MISSING);
  const server = createServer(async (request, response) => {
    const file = join(folder, new URL(request.url, "http://localhost").pathname);
    const body = await readFile(file).catch(() => null);
    response
      .writeHead(body ? 200 : 404, { "content-type": TYPES[extname(file)] ?? "application/octet-stream" })
      .end(body);
  });
  await new Promise((resolve) => server.listen(0, "127.0.0.1", resolve));
  t.after(() => server.close());

  const { chromium } = await import("playwright-core");
  const args = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"];
  const browser = await chromium.launch({ executablePath, args });
  t.after(() => browser.close());
  const page = await browser.newPage();
  await page.goto(`http://127.0.0.1:${server.address().port}/${path}`);
  return page;
}

if (process.argv[1] === fileURLToPath(import.meta.url) && !findChromium()) {
  console.error(MISSING);
  process.exitCode = 1;
}
