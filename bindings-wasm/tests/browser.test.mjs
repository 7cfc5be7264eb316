// Runs the suites again in Chromium, on the package as it is, with no bundler.

import assert from "node:assert/strict";
import { readdirSync } from "node:fs";
import test from "node:test";
import { fileURLToPath } from "node:url";
import { openPage } from "./browser/chromium.mjs";

test("in Chromium", async (t) => {
  const page = await openPage(
    t,
    fileURLToPath(new URL("../..", import.meta.url)),
    "bindings-wasm/tests/browser/index.html",
  );
  const suites = readdirSync(new URL("suites", import.meta.url)).map((file) => `../suites/${file}`);
  const names = await page.evaluate(
    async (files) => {
      for (const file of files) await import(file);
      return [...(await import("node:test")).tests.keys()];
    },
    [...suites, "./indexeddb.mjs", "./golden.mjs"],
  );
  assert.ok(names.length > suites.length);
  for (const name of names) {
    await t.test(name, () => page.evaluate(async (name) => (await import("node:test")).tests.get(name)(), name));
  }

  await t.test("IndexedDB keeps the state across a reload of the page", async () => {
    await page.evaluate(async () => (await import("./indexeddb.mjs")).beforeReload());
    await page.reload();
    const state = await page.evaluate(async () => (await import("./indexeddb.mjs")).afterReload());
    assert.deepEqual(state, [["1", "2"], 2, "replayed"]);
  });
});
