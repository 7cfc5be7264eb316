// Turns the JSON Schemas of the core's serde forms into TypeScript: a type and a codec for each.
// A form that it does not know is an error, never a guess.

import { isDeepStrictEqual } from "node:util";

/**
 * @typedef {object} Schema
 * @property {string} [$ref]
 * @property {string | string[]} [type]
 * @property {string} [format]
 * @property {string} [const]
 * @property {string[]} [enum]
 * @property {Schema[]} [oneOf]
 * @property {Schema[]} [anyOf]
 * @property {Schema} [items]
 * @property {Record<string, Schema>} [properties]
 * @property {Schema | boolean} [additionalProperties]
 * @property {string[]} [required]
 * @property {unknown} [default]
 * @property {string} [description]
 *
 * @typedef {Record<string, Schema>} Definitions
 * @typedef {{ type: string, input: string, codec: string }} Form A value as a result, as an argument, and its codec.
 * @typedef {{ name: string, definitions: Definitions, from: string }} Base Definitions generated elsewhere, and their folder.
 */

export const HEADER = "// Generated from tests/schema by `make generate`. Do not edit.\n";

/** @param {string} key */
export const camelCase = (key) => key.replace(/_(.)/g, (_, letter) => letter.toUpperCase());

/** @param {string | undefined} description */
export function comment(description) {
  if (!description) return "";
  const plain = description.replace(/\[([^\]]+)\](\([^)]*\))?/g, (link, name, target) =>
    target || name[0] === "`" ? name : link,
  );
  const lines = plain.replaceAll("*/", "*\\/").replaceAll("`None`", "`null`").split("\n");
  return lines.length === 1
    ? `/** ${lines[0]} */\n`
    : `/**\n${lines.map((line) => ` * ${line}`.trimEnd()).join("\n")}\n */\n`;
}

/**
 * The files `NAME-types.ts` and `NAME-codecs.ts`.
 *
 * @param {string} name
 * @param {Definitions} definitions
 * @param {{ runtime: string, bases: Base[] }} layout The folder of `codec.ts`, and what to import instead of repeating.
 * @returns {Record<string, string>}
 */
export function declarations(name, definitions, { runtime, bases }) {
  // Two types may share a name, so a base's counts only if its schema is the same too.
  const baseOf = (/** @type {string} */ type) =>
    bases.find((base) => isDeepStrictEqual(base.definitions[type], definitions[type]));
  const own = Object.keys(definitions).filter((type) => type !== "Error" && !baseOf(type));
  const imports = { types: new Set(), codecs: new Set() };

  /** @type {(type: string) => Form} */
  function reference(type) {
    if (type === "Error") {
      imports.types.add(`import type { RosterError } from "${runtime}/error.js";`);
      return { type: "RosterError", input: "RosterError", codec: "c.error" };
    }
    const input = isArgument(definitions[type] ?? {}) ? `${type}Input` : type;
    const base = baseOf(type);
    if (!base) return { type, input, codec: `c.lazy(() => ${type})` };
    imports.types.add(`import type * as ${base.name} from "${base.from}/${base.name}-types.js";`);
    imports.codecs.add(`import * as ${base.name} from "${base.from}/${base.name}-codecs.js";`);
    return { type: `${base.name}.${type}`, input: `${base.name}.${input}`, codec: `${base.name}.${type}` };
  }

  /** @type {(schema: Schema) => Form} */
  function form(schema) {
    const present = withoutNull(schema);
    if (present) {
      const { type, input, codec } = form(present);
      return { type: `${type} | null`, input: `${input} | null`, codec: `c.nullable(${codec})` };
    }
    if (schema.$ref) return reference(schema.$ref.replace("#/$defs/", ""));
    const words = wordsOf(schema);
    if (words) {
      const type = words.map((word) => `\n${comment(word.description)}| "${word.const}"`).join("");
      return { type, input: type, codec: `c.oneOf(${JSON.stringify(words.map((word) => word.const))})` };
    }
    if (schema.oneOf) return union(schema.oneOf);
    if (schema.items) {
      const { type, input, codec } = form(schema.items);
      return { type: `(${type})[]`, input: `readonly (${input})[]`, codec: `c.list(${codec})` };
    }
    if (typeof schema.additionalProperties === "object") {
      const { type, input, codec } = form(schema.additionalProperties);
      return {
        type: `{ [key: string]: ${type} }`,
        input: `{ readonly [key: string]: ${input} }`,
        codec: `c.map(${codec})`,
      };
    }
    if (schema.properties) {
      const { type, input, codec } = fields(schema);
      return { type: `{\n${type}}`, input: `{\n${input}}`, codec: `c.struct({\n${codec}})` };
    }
    return scalar(schema);
  }

  /** @type {(schema: Schema, tag?: string) => Form} */
  function fields({ properties = {}, required = [] }, tag) {
    const all = { type: "", input: "", codec: "" };
    for (const [key, field] of Object.entries(properties).filter(([key]) => key !== tag)) {
      const { type, input, codec } = form(field);
      const [name, isRequired] = [camelCase(key), required.includes(key)];
      all.type += `${comment(field.description)}${name}: ${type};\n`;
      all.input += `${comment(field.description)}${name}${isRequired ? `: ${input}` : `?: ${input} | undefined`};\n`;
      all.codec += `${name}: ["${key}", ${codec}${isRequired ? "" : `, ${JSON.stringify(absent(field))}`}],\n`;
    }
    return all;
  }

  /** @type {(variants: Schema[]) => Form} */
  function union(variants) {
    const all = { type: "", input: "", codec: "" };
    for (const variant of variants) {
      const kind = variant.properties?.kind?.const;
      if (!kind || variant.$ref) throw new Error(`not a struct with a kind: ${JSON.stringify(variant)}`);
      const { type, input, codec } = fields(variant, "kind");
      const tag = `\n| {\n${comment(variant.description)}kind: "${kind}";\n`;
      all.type += `${tag}${type}}`;
      all.input += `${tag}${input}}`;
      all.codec += `${JSON.stringify(kind)}: {${codec}},\n`;
    }
    return { ...all, codec: `c.union({\n${all.codec}})` };
  }

  let [types, codecs] = ["", ""];
  for (const type of own.sort()) {
    const schema = definitions[type] ?? {};
    const { type: result, input, codec } = form(schema);
    const declare = (/** @type {string} */ name, /** @type {string} */ body) =>
      schema.properties ? `export interface ${name} ${body}\n\n` : `export type ${name} = ${body};\n\n`;
    types += comment(schema.description) + declare(type, result);
    if (isArgument(schema))
      types += `/** {@link ${type}} as an argument, where defaults may be left out. */\n${declare(`${type}Input`, input)}`;
    codecs += `export const ${type}: c.Codec<types.${type}> = ${codec === "c.string" && type.endsWith("Id") ? "c.id" : codec};\n\n`;
  }
  imports.codecs
    .add(`import * as c from "${runtime}/codec.js";`)
    .add(`import type * as types from "./${name}-types.js";`);
  return {
    [`${name}-types.ts`]: [HEADER, ...imports.types, "", types].join("\n"),
    [`${name}-codecs.ts`]: [HEADER, ...imports.codecs, "", codecs].join("\n"),
  };
}

/** The types that the core reads are those that refuse unknown fields. @type {(schema: Schema) => boolean} */
const isArgument = (schema) => schema.additionalProperties === false || (schema.oneOf?.every(isArgument) ?? false);

/** What serde means by leaving a field out. @type {(field: Schema) => unknown} */
function absent(field) {
  if (field.default !== undefined) return field.default;
  if (field.type === "array") return [];
  return field.type === "object" ? {} : field.type === "boolean" ? false : null;
}

/** The `T` of an `Option<T>`. @type {(schema: Schema) => Schema | undefined} */
function withoutNull(schema) {
  if (schema.anyOf?.length === 2 && schema.anyOf[1]?.type === "null") return schema.anyOf[0];
  if (Array.isArray(schema.type) && schema.type[1] === "null") return { ...schema, type: String(schema.type[0]) };
  return undefined;
}

/** The variants of an enum without data. @type {(schema: Schema) => Schema[] | undefined} */
function wordsOf(schema) {
  if (schema.const) return [schema];
  if (schema.enum) return schema.enum.map((word) => ({ const: word }));
  return schema.oneOf?.every(wordsOf) ? schema.oneOf.flatMap((variant) => wordsOf(variant) ?? []) : undefined;
}

/** @type {(schema: Schema) => Form} */
function scalar(schema) {
  const integer = schema.format?.startsWith("uint") ? "unsigned" : "signed";
  const codec = { string: "string", boolean: "boolean", number: "float", integer }[String(schema.type)];
  if (!codec) throw new Error(`no TypeScript form for ${JSON.stringify(schema)}`);
  const type = schema.type === "integer" ? "number" : String(schema.type);
  return { type, input: type, codec: `c.${codec}` };
}
