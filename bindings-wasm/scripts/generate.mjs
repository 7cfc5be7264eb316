// Writes the generated sources from tests/schema. With `--check` it fails if one is stale instead.

import { execFileSync } from "node:child_process";
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { camelCase, comment, declarations, HEADER } from "./declarations.mjs";

/**
 * @typedef {{ name: string, kind: "id" | "ids" | "number" | "text" | "texts" }} ErrorField
 * @typedef {{ number: number, name: string, description: string, retryable: boolean, etcd_text: string | null, fields: ErrorField[] }} ErrorRow
 */

process.chdir(fileURLToPath(new URL("..", import.meta.url)));

/** @param {string} name */
const schema = (name) => JSON.parse(readFileSync(`../tests/schema/${name}.json`, "utf8"));

/** @param {ErrorRow[]} rows */
function errors(rows) {
  const types = { id: "string", ids: "string[]", number: "number", text: "string", texts: "string[]" };
  const fields = rows.map(({ name, description, fields }) => {
    const list = fields.map((field) => `${camelCase(field.name)}: ${types[field.kind]}`).join("; ");
    return `${comment(description)}${name}: ${list ? `{ ${list} }` : "Record<never, never>"};`;
  });
  const table = rows.map(
    ({ name, number, retryable, etcd_text: etcdText }) =>
      `${name}: ${JSON.stringify({ number, retryable, etcdText })},`,
  );
  return `${HEADER}
    /** The details of each error, by its code. */
    export interface ErrorFields {\n${fields.join("\n")}\n}

    /** The name of an error. Later releases may add more. */
    export type ErrorCode = keyof ErrorFields;

    export const ERRORS: Record<ErrorCode, { number: number; retryable: boolean; etcdText: string | null }> = {\n${table.join("\n")}\n};`;
}

const core = { name: "core", definitions: schema("core").$defs, from: "." };
// The steps of Kubernetes' migrate tool are for Rust and Python only.
const inspect = Object.entries(schema("inspect").$defs).filter(([name]) => !name.startsWith("Migration"));
const runtime = "../../../src";
const folders = {
  "src/generated": {
    "errors.ts": errors(schema("errors")),
    ...declarations("core", core.definitions, { runtime: "..", bases: [] }),
    ...declarations("inspect", Object.fromEntries(inspect), { runtime: "..", bases: [core] }),
  },
  "visualizer/src/generated": declarations("sim", schema("sim").$defs, {
    runtime,
    bases: [{ ...core, from: `${runtime}/generated` }],
  }),
};

for (const [folder, files] of Object.entries(folders)) {
  for (const [name, source] of Object.entries(files)) {
    const path = `${folder}/${name}`;
    const tidy = execFileSync("node_modules/.bin/biome", ["check", "--write", `--stdin-file-path=${path}`], {
      input: source,
      encoding: "utf8",
    });
    if (existsSync(path) && readFileSync(path, "utf8") === tidy) continue;
    if (process.argv.includes("--check")) {
      console.error(`bindings-wasm/${path} is stale: run \`make generate\``);
      process.exitCode = 1;
    } else {
      writeFileSync(path, tidy);
    }
  }
}
