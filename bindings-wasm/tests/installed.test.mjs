// The tarball, installed outside the checkout and used as its page says.

import assert from "node:assert/strict";
import { execFileSync, spawnSync } from "node:child_process";
import { copyFileSync, cpSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import test, { after } from "node:test";
import { fileURLToPath } from "node:url";
import { gzipSync } from "node:zlib";
import { build } from "vite";
import { openPage } from "./browser/chromium.mjs";

const here = (path) => fileURLToPath(new URL(`../${path}`, import.meta.url));
const project = mkdtempSync(join(tmpdir(), "raft-roster-"));
after(() => rmSync(project, { recursive: true }));
const write = (name, content) => writeFileSync(join(project, name), content);
const run = (program, ...args) => execFileSync(program, args, { cwd: project, encoding: "utf8" });

const { version } = JSON.parse(readFileSync(here("npm/package.json"), "utf8"));
write("package.json", '{ "type": "module" }');
run("npm", "install", "--offline", "--no-audit", "--no-fund", here(`../dist/raft-roster-${version}.tgz`));

const lib = join(project, "node_modules/raft-roster/lib");
const MAX_GZIPPED_BYTES = 160_000;

const manual = readFileSync(here("../docs/javascript.md"), "utf8");
const examples = [...manual.matchAll(/^```js\n(.*?)^```/gms)].map(([, code]) => code);
/** An example says what it prints in a comment after each `console.log`. */
const promised = (code) => [...code.matchAll(/console\.log\(.*\/\/ (.*)/g)].map(([, line]) => line);
const needsBrowser = (code) => code.includes("IndexedDbStorage");

test("the package has the version of the workspace", () => {
  assert.ok(readFileSync(here("../Cargo.toml"), "utf8").includes(`\nversion = "${version}"\n`));
});

test("the quickstart runs, and reports bad input in one line", () => {
  copyFileSync(here("examples/quickstart.mjs"), join(project, "quickstart.mjs"));
  assert.match(run("node", "quickstart.mjs"), /^cluster ID: cdf818194e3a8c32\nlearner (\w+): applied\n.*learner +\1 /s);
  assert.match(run("node", "quickstart.mjs", "a=http://a:1,b=http://b:1,c=http://c:1", "token"), /applied/);
  const { status, stderr } = spawnSync("node", ["quickstart.mjs", "a=b"], { cwd: project, encoding: "utf8" });
  assert.equal(status, 1);
  assert.match(stderr, /^error: invalid URL.*\n$/);
});

test("the manual's examples print what they say", () => {
  assert.ok(examples.length > 1);
  cpSync(here("../target/fixtures/3.6.14/learner/data-dir.m1"), join(project, "default.etcd"), { recursive: true });
  copyFileSync(here("examples/file-storage.mjs"), join(project, "file-storage.mjs"));
  for (const code of examples.filter((code) => !needsBrowser(code))) {
    write("example.mjs", code);
    assert.deepEqual(run("node", "example.mjs").trimEnd().split("\n"), promised(code));
  }
});

/** Bundles a program, and gives the first line that it prints in the browser and its number of modules. */
async function bundled(t, code) {
  write("main.js", `const console = { log: (...parts) => { document.title = parts.join(" "); } };\n${code}`);
  write("index.html", '<script type="module" src="main.js"></script>');
  await build({ root: project, logLevel: "warn" });
  const page = await openPage(t, join(project, "dist"), "index.html");
  await page.waitForFunction(() => document.title);
  const modules = readdirSync(join(project, "dist/assets")).filter((file) => file.endsWith(".wasm"));
  return [await page.title(), modules.length];
}

test("Vite bundles the manual's browser example, without the module that it does not import", async (t) => {
  const code = examples.find(needsBrowser);
  assert.deepEqual(await bundled(t, code), [...promised(code), 1]);
});

test("Vite bundles the second entry point", async (t) => {
  const code =
    'import { Replay } from "raft-roster/inspect"; try { new Replay().finish() } catch (e) { console.log(e.name) }';
  assert.deepEqual(await bundled(t, code), ["RosterError", 2]);
});

test("the main module stays within its size", (t) => {
  const size = (name) => gzipSync(readFileSync(join(lib, `wasm/${name}_bg.wasm`)), { level: 9 }).length;
  t.diagnostic(`gzipped bytes: raft-roster ${size("library")}, raft-roster/inspect ${size("inspect")}`);
  assert.ok(size("library") <= MAX_GZIPPED_BYTES);
});

test("the types hold under strict TypeScript, and have no any", () => {
  copyFileSync(here("tests/types.ts"), join(project, "types.ts"));
  // Without the browser's own types, as in a project for Node.
  const flags = ["--strict", "--noEmit", "--module", "nodenext", "--target", "es2022", "--lib", "es2022"];
  run(here("node_modules/.bin/tsc"), ...flags, "types.ts");
  for (const file of readdirSync(lib, { recursive: true }).filter((file) => /^(?!wasm).*\.d\.ts$/.test(file))) {
    const code = readFileSync(join(lib, file), "utf8").replace(/\/\*.*?\*\//gs, "");
    assert.doesNotMatch(code, /\bany\b/, file);
  }
});
