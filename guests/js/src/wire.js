/** Converts to and from the shapes of `pipeline.wit`. Checks all on the way out, since a wrong type there is a trap. */

/** @import { Untyped } from "./types.js" */
/** @typedef {{ lower(value: Untyped): Untyped, lift(value: Untyped): Untyped }} Codec */

/** @param {unknown} value */
const classOf = (value) => Object.prototype.toString.call(value).slice("[object ".length, -1);

/**
 * Tells a value's shape, but none of its data, which may be private.
 * @param {Untyped} value
 */
function describe(value) {
  if (value === null) return "null";
  if (typeof value !== "object") return typeof value;
  if (classOf(value) !== "Object") return classOf(value);
  const label = (/** @type {string} */ name) => (name === "type" ? `type: ${JSON.stringify(value.type)}` : name);
  return `{ ${Object.keys(value).map(label).join(", ")} }`;
}

/**
 * @param {string} expected
 * @param {unknown} value
 * @returns {never}
 */
function refuse(expected, value) {
  throw new TypeError(`expected ${expected}, not ${describe(value)}`);
}

/**
 * Gives back an object that has no fields but these. Any other would be dropped without a word.
 * @template {object} T
 * @param {string[]} names
 * @param {T} value
 */
export function only(names, value) {
  if (classOf(value) !== "Object") refuse(`{ ${names.join(", ")} }`, value);
  const unknown = Object.keys(value).filter((name) => !names.includes(name));
  if (unknown.length) throw new TypeError(`unknown field ${unknown.join(", ")}: expected { ${names.join(", ")} }`);
  return value;
}

/**
 * Headers from an object, or from pairs such as a `Map`'s.
 * @param {Untyped} headers
 * @returns {[string, string][]}
 */
export function headerPairs(headers) {
  if (typeof headers === "object" && headers?.[Symbol.iterator]) return [...headers];
  return classOf(headers) === "Object" ? Object.entries(headers) : refuse("headers as an object or pairs", headers);
}

export const FETCH_OPTIONS = ["method", "headers", "body"];

/** @type {(lower: Codec["lower"], lift?: Codec["lift"]) => Codec} */
const codec = (lower, lift = (value) => value) => ({ lower, lift });

export const TEXT = codec((value) => (typeof value === "string" ? value.toWellFormed() : refuse("a string", value)));
export const U32 = codec((value) => (value === value >>> 0 ? value : refuse("a whole number from 0", value)));
export const NUMBER = codec((value) => (Number.isFinite(value) ? value : refuse("a number", value)));
export const BOOLEAN = codec(Boolean);
export const BYTES = codec((value) => (value instanceof Uint8Array ? value : refuse("a Uint8Array", value)));
export const JSON_TEXT = codec((value) => JSON.stringify(value) ?? refuse("a JSON value", value), JSON.parse);

/** @param {Codec} inner */
export const optional = (inner) =>
  codec(
    (value) => (value === undefined || value === null ? null : inner.lower(value)),
    (value) => (value === undefined || value === null ? undefined : inner.lift(value)),
  );

/** @param {Codec} inner */
export const many = (inner) =>
  codec(
    (values = []) => (Array.isArray(values) ? Array.from(values, inner.lower) : refuse("an array", values)),
    (values) => values.map((/** @type {Untyped} */ value) => inner.lift(value)),
  );

/**
 * An object that is a record with the same fields, and a `type` on this side if it has one.
 * @param {Record<string, Codec>} fields
 * @param {string} [type]
 */
export function record(fields, type) {
  const names = [...(type ? ["type"] : []), ...Object.keys(fields)];
  /** @type {(way: "lower" | "lift", value: Untyped) => object} */
  const convert = (way, value) => {
    /** @type {Record<string, unknown>} */
    const converted = way === "lift" && type ? { type } : {};
    for (const name in fields) {
      try {
        converted[name] = fields[name][way](value[name]);
      } catch (error) {
        if (error instanceof TypeError) error.message = `${type ? `${type}.` : ""}${name}: ${error.message}`;
        throw error;
      }
    }
    return converted;
  };
  return codec(
    (value) => convert("lower", only(names, value)),
    (value) => convert("lift", value),
  );
}

/** @type {(type: string, field: string, inner: Codec) => Codec} */
function single(type, field, inner) {
  const { lower } = record({ [field]: inner }, type);
  return codec(
    (value) => lower(value)[field],
    (value) => ({ type, [field]: inner.lift(value) }),
  );
}

/** @type {(type: string, inner: Codec) => Codec} */
function pair(type, inner) {
  const { lower, lift } = record({ name: TEXT, value: inner }, type);
  return codec(
    (value) => Object.values(lower(value)),
    ([name, value]) => lift({ name, value }),
  );
}

/**
 * A union. A string is the case `text`, an array `parts`, and an object the case that its `type` names.
 * @param {Record<string, Codec>} cases
 * @param {Record<string, string>} types For a case whose `type` is not its name.
 */
function variant(cases, types = {}) {
  const { text, parts, ...objects } = cases;
  const tags = new Map(Object.keys(objects).map((tag) => [types[tag] ?? tag, tag]));
  const typed = `{ type: ${Array.from(tags.keys(), (type) => `"${type}"`).join(" | ")}, ... }`;
  const expected = [text && "a string", parts && "an array", typed].filter(Boolean).join(" or ");
  return codec(
    (value) => {
      const tag = typeof value === "string" ? "text" : Array.isArray(value) ? "parts" : tags.get(value?.type);
      return tag && cases[tag] ? { tag, val: cases[tag].lower(value) } : refuse(expected, value);
    },
    ({ tag, val }) => cases[tag].lift(val),
  );
}

const MAYBE_TEXT = optional(TEXT);
const TOOL_RESULT = record({ callId: TEXT, content: TEXT, isError: BOOLEAN }, "tool-result");
export const TOOL_CALL = record({ id: TEXT, name: TEXT, arguments: TEXT, providerData: MAYBE_TEXT }, "tool-call");
export const TOOL = record({ name: TEXT, description: TEXT, parameters: JSON_TEXT });
export const MEDIA = record({ id: U32, mediaType: TEXT, name: MAYBE_TEXT, size: U32 }, "media");
const PARTS = many(variant({ text: TEXT, media: MEDIA }));
export const BODY = variant({ text: TEXT, json: single("json", "value", JSON_TEXT), parts: PARTS });

export const MESSAGE = variant(
  {
    system: single("system", "text", TEXT),
    user: single("user", "parts", PARTS),
    assistant: record({ text: TEXT, toolCalls: many(TOOL_CALL) }, "assistant"),
    tool: TOOL_RESULT,
  },
  { tool: "tool-result" },
);

export const CHUNK = variant({
  text: TEXT,
  reasoning: single("reasoning", "text", TEXT),
  json: single("json", "value", JSON_TEXT),
  media: MEDIA,
  "tool-call": TOOL_CALL,
  "tool-result": TOOL_RESULT,
  state: single("state", "value", JSON_TEXT),
  "state-patch": single("state-patch", "value", JSON_TEXT),
  "step-started": single("step-started", "name", TEXT),
  "step-finished": single("step-finished", "name", TEXT),
  surface: single("surface", "value", JSON_TEXT),
  a2ui: single("a2ui", "value", JSON_TEXT),
  interrupt: record(
    {
      id: TEXT,
      reason: TEXT,
      message: MAYBE_TEXT,
      toolCallId: MAYBE_TEXT,
      responseSchema: optional(JSON_TEXT),
      expiresAt: MAYBE_TEXT,
    },
    "interrupt",
  ),
  "set-header": pair("set-header", TEXT),
  "set-property": pair("set-property", JSON_TEXT),
  custom: pair("custom", JSON_TEXT),
});
