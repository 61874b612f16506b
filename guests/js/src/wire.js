/** Converts to and from the shapes of `pipeline.wit`. Checks all on the way out, since a wrong type there is a trap. */

/** @import { Untyped } from "./types.js" */
/** @typedef {{ lower(value: Untyped): Untyped, lift(value: Untyped): Untyped }} Codec */

/**
 * @param {string} expected
 * @param {unknown} value
 * @returns {never}
 */
function refuse(expected, value) {
  throw new TypeError(`expected ${expected}, not ${value === null ? "null" : typeof value}`);
}

/** @type {(lower: Codec["lower"], lift?: Codec["lift"]) => Codec} */
const codec = (lower, lift = (value) => value) => ({ lower, lift });

export const TEXT = codec((value) => (typeof value === "string" ? value.toWellFormed() : refuse("a string", value)));
export const U32 = codec((value) => (value === value >>> 0 ? value : refuse("a whole number from 0", value)));
export const NUMBER = codec((value) => (Number.isFinite(value) ? value : refuse("a number", value)));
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
  /** @type {(way: "lower" | "lift", value: Untyped) => object} */
  const convert = (way, value) =>
    Object.fromEntries(Object.entries(fields).map(([name, field]) => [name, field[way](value[name])]));
  return codec(
    (value) => convert("lower", value),
    (value) => ({ ...(type && { type }), ...convert("lift", value) }),
  );
}

/** @type {(type: string, field: string, inner: Codec) => Codec} */
const single = (type, field, inner) =>
  codec(
    (value) => inner.lower(value[field]),
    (value) => ({ type, [field]: inner.lift(value) }),
  );

/** @type {(type: string, inner: Codec) => Codec} */
const pair = (type, inner) =>
  codec(
    ({ name, value }) => [TEXT.lower(name), inner.lower(value)],
    ([name, value]) => ({ type, name, value: inner.lift(value) }),
  );

/**
 * A union. A string is the case `text`, an array `parts`, and an object the case that its `type` names.
 * @param {Record<string, Codec>} cases
 * @param {Record<string, string>} tags For a `type` that is not the name of its case.
 */
function variant(cases, tags = {}) {
  return codec(
    (value) => {
      const type = typeof value === "string" ? "text" : Array.isArray(value) ? "parts" : value?.type;
      const tag = tags[type] ?? type;
      if (!Object.hasOwn(cases, tag)) refuse(`one of ${Object.keys(cases).join(", ")}`, value);
      return { tag, val: cases[tag].lower(value) };
    },
    ({ tag, val }) => cases[tag].lift(val),
  );
}

const MAYBE_TEXT = optional(TEXT);
const TOOL_RESULT = record({ callId: TEXT, content: TEXT, isError: codec(Boolean) }, "tool-result");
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
  { "tool-result": "tool" },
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
