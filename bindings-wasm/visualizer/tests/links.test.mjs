// Holds share links to those in tests/golden, which pin what a release wrote.

import assert from "node:assert/strict";
import { readdirSync, readFileSync } from "node:fs";
import { test } from "node:test";
import { deflateSync, inflateSync } from "node:zlib";
import { serve } from "./visitor.mjs";

/** The format that this release writes. */
const NEWEST = "v1";

const inTests = (path) => new URL(`../../../tests/${path}`, import.meta.url);
const linksIn = (folder) => JSON.parse(readFileSync(inTests(`golden/${folder}/links.json`), "utf8"));
const linksOf = (format) => [...linksIn(format), ...(format === "v1" ? linksIn("additions") : [])];

/** Browsers deflate differently, so it is the text inside that counts. */
const unpack = (fragment) => JSON.parse(inflateSync(Buffer.from(fragment.split(".")[1], "base64url")));

async function share({ page }) {
  await page.getByRole("button", { name: "Share" }).click();
  await page.getByRole("dialog").waitFor();
  return new URL(await page.locator("dialog input").first().inputValue()).hash.slice(1);
}

/** The part of a value that has the keys of another, so that later releases may know more. */
function cutTo(shape, value) {
  if (Array.isArray(shape)) return value.map((item, at) => cutTo(shape[at], item));
  if (shape === null || typeof shape !== "object") return value;
  return Object.fromEntries(Object.keys(shape).map((key) => [key, cutTo(shape[key], value[key])]));
}

test("every action, change and field of a run is in a pinned link", () => {
  const pinned = linksOf(NEWEST).map(({ fragment }) => unpack(fragment).run);
  const { $defs } = JSON.parse(readFileSync(inTests("schema/sim.json"), "utf8"));
  const kinds = ["Action", "Change"].flatMap((name) =>
    $defs[name].oneOf.map(({ properties }) => properties.kind.const),
  );
  const fields = ["Setup", "GivenMember", "Member", "Rules", "Faults", "TimedAction"].flatMap((name) =>
    Object.keys($defs[name].properties),
  );
  // A field counts only with a value that is not a blank.
  const patterns = [
    ...kinds.map((kind) => `"kind":"${kind}"`),
    ...fields.map((key) => `"${key}":(?!null|false|0|""|\\[]|{})`),
  ];
  assert.deepEqual(
    patterns.filter((pattern) => !pinned.some((run) => RegExp(pattern).test(run))),
    [],
  );
});

test("pinned links", async (t) => {
  const visit = await serve(t);
  const visitor = await visit(t);
  const open = async (fragment) => {
    await visitor.page.goto("about:blank");
    await visitor.page.goto(`${visitor.address}#${fragment}`);
    await visitor.sees(/./, ".notice");
    assert.equal(await visitor.page.locator(".notice.error").count(), 0);
  };

  for (const format of readdirSync(inTests("golden")).filter((name) => /^v\d+$/.test(name))) {
    for (const { name, fragment, atMs, run } of linksOf(format)) {
      await t.test(`${format}: ${name}`, async () => {
        await open(fragment);
        const again = await share(visitor);
        const [before, after] = [unpack(fragment), unpack(again)];
        assert.deepEqual([after.atMs, cutTo(run, JSON.parse(after.run))], [atMs, run]);
        if (format !== NEWEST) return;
        // The course of a run and the lessons may change, and the format with them may not.
        const free = { scene: before.scene, lesson: before.lesson };
        assert.deepEqual([again.split(".")[0], Object.keys(after)], [format, Object.keys(before)]);
        assert.deepEqual({ ...after, ...free }, before, "read tests/golden/README.md");
      });
    }
  }

  await t.test("a link says so if its run now takes another course", async () => {
    await open(linksOf(NEWEST)[0].fragment);
    const fresh = await share(visitor);
    await open(fresh);
    await visitor.sees("This is the moment that was shared", ".notice");
    const saved = unpack(fresh);
    const run = JSON.stringify({ ...JSON.parse(saved.run), actions: [] });
    await open(`${NEWEST}.${deflateSync(JSON.stringify({ ...saved, run })).toString("base64url")}`);
    await visitor.sees("takes another course", ".notice");
  });
});
