/**
 * A fake host, for testing a pipeline under Node:
 *
 *     const outcome = await new Host({ model: () => ["Bon", "jour"] }).run(translate, "Hello");
 *     assert.equal(outcome.text, "Bonjour");
 *
 * A model, route or HTTP server that the test does not supply is `denied`, as one without a grant would be. Await each
 * run before starting the next.
 */

/** @import { Body, ChatRequest, Chunk, Media, Message, Pipeline, Untyped } from "./types.js" */
import { checked, drive } from "./drive.js";
import { Exchange } from "./exchange.js";
import { HelixError, errorOf, host } from "./host.js";
import { answerOf } from "./reply.js";
import { BODY, CHUNK, FETCH_OPTIONS, MESSAGE, TOOL, many, only, optional } from "./wire.js";

/**
 * What a model or route says: one string, or chunks. A generator may throw a `HelixError` part of the way.
 * @typedef {string | Iterable<Chunk>} Script
 */

/**
 * @typedef {object} Fakes
 * @property {(request: ChatRequest) => Script} [model]
 * @property {Record<string, (body: Body | undefined) => Script>} [routes] By target.
 * @property {Record<string, (input: Untyped) => string>} [tools] By name. Each gets its arguments and gives its result.
 * @property {(request: Request) => Response | Promise<Response>} [fetch]
 * @property {Message[]} [history] The messages before each run's own.
 * @property {unknown} [session]
 */

/** All that a pipeline did in one run. */
export class Outcome {
  /** @type {Chunk[]} Its output, with yielded replies expanded. */
  chunks = [];
  /** @type {HelixError | undefined} As the client would get it. */
  error;

  /** The answer. Throws the run's error, if it failed. */
  get text() {
    if (this.error) throw this.error;
    return this.chunks.map(answerOf).join("");
  }
}

/** Stands in for all that a pipeline can call. Session state and files last from one run to the next. */
export class Host {
  #fakes;
  /** @type {Uint8Array[]} */
  #files = [];

  /** @param {Fakes} fakes */
  constructor(fakes = {}) {
    this.#fakes = only(["model", "routes", "tools", "fetch", "history", "session"], fakes);
    /** @type {unknown} */
    this.session = fakes.session ?? null;
  }

  /**
   * Stores a file, to put in a body.
   * @param {string} mediaType
   * @param {Uint8Array} bytes
   * @param {string} [name]
   * @returns {Media}
   */
  file(mediaType, bytes, name) {
    return { type: "media", id: this.#files.push(bytes) - 1, mediaType, name, size: bytes.length };
  }

  /**
   * Runs a pipeline to its end, on an exchange or on just a body.
   * @param {Pipeline} pipeline
   * @param {Exchange | Body} input
   */
  async run(pipeline, input) {
    checked(pipeline);
    const exchange = input instanceof Exchange ? input : new Exchange(input);
    // Refuses a body that no host could give.
    BODY.lower(exchange.body);
    const parts = Array.isArray(exchange.body) ? exchange.body : [exchange.text];
    Object.assign(host, this.#imports([...(this.#fakes.history ?? []), { type: "user", parts }]));
    const outcome = new Outcome();
    /** @param {Untyped[]} batch */
    const write = async (batch) => {
      for (const chunk of batch.flatMap((item) => (item.tag === "relay" ? item.val.chunks : item))) {
        if (chunk.tag === "error") outcome.error = errorOf(chunk.val);
        if (outcome.error) return false;
        if (chunk.tag !== "done") outcome.chunks.push(CHUNK.lift(chunk));
      }
      return true;
    };
    const { fetch } = globalThis;
    globalThis.fetch = async (url, options = {}) =>
      (this.#fakes.fetch ?? deny)(new Request(url, only(FETCH_OPTIONS, options)));
    await drive(() => pipeline(exchange), write).finally(() => (globalThis.fetch = fetch));
    return outcome;
  }

  /**
   * @param {Message[]} transcript
   * @returns {Record<string, Record<string, (...values: Untyped[]) => unknown>>}
   */
  #imports(transcript) {
    const { model = deny, routes = {}, tools = {} } = this.#fakes;
    return {
      model: { chat: (request) => chat(model, request) },
      routes: { call: ({ target, body }) => reply(() => (routes[target] ?? deny)(optional(BODY).lift(body))) },
      tools: {
        available: async () =>
          Object.keys(tools).map((name) => TOOL.lower({ name, description: "", parameters: { type: "object" } })),
        answered: async () => [],
        call: (call) =>
          reply(() => [toolResult(call.id, () => (tools[call.name] ?? deny)(JSON.parse(call.arguments)))]),
      },
      transcript: { messages: () => many(MESSAGE).lower(transcript) },
      files: {
        read: (id, offset, length) => this.#files[id].slice(offset, offset + length),
        create: (mediaType, name, bytes) => this.file(mediaType, bytes, name),
      },
      session: {
        get: async () => JSON.stringify(this.session),
        compareAndSet: async (expected, next) => {
          const isUnchanged = JSON.stringify(this.session) === expected;
          if (isUnchanged) this.session = JSON.parse(next);
          return isUnchanged;
        },
      },
    };
  }
}

/** @returns {never} */
function deny() {
  throw new HelixError("The test host was not given that.", "denied");
}

/** @param {() => Script} answer */
function reply(answer) {
  /** @type {Untyped[]} */
  const chunks = [];
  try {
    const script = answer();
    for (const chunk of typeof script === "string" ? [script] : script) chunks.push(CHUNK.lower(chunk));
    chunks.push({ tag: "done" });
  } catch (error) {
    if (!(error instanceof HelixError)) throw error;
    chunks.push({ tag: "error", val: error });
  }
  return { chunks, read: async () => [chunks.shift()] };
}

/**
 * @param {(request: ChatRequest) => Script} model
 * @param {Untyped} request
 */
function chat(model, request) {
  const [messages, tools] = [many(MESSAGE).lift(request.messages), many(TOOL).lift(request.tools)];
  const source = reply(() => model({ ...request, messages, tools }));
  /** @param {string} tag */
  const all = (tag) => source.chunks.filter((chunk) => chunk.tag === tag).map((chunk) => chunk.val);
  const [[failure], toolCalls] = [all("error"), all("tool-call")];
  const stopReason = toolCalls.length ? "tool-calls" : "finished";
  const turn = { text: all("text").join(""), toolCalls, stopReason, inputTokens: 0, outputTokens: 0 };
  return [source, { read: async () => (failure ? { tag: "err", val: failure } : { tag: "ok", val: turn }) }];
}

/**
 * @param {string} callId
 * @param {() => string} run
 * @returns {Chunk}
 */
function toolResult(callId, run) {
  try {
    return { type: "tool-result", callId, content: run() };
  } catch (error) {
    if (!(error instanceof HelixError)) throw error;
    return { type: "tool-result", callId, content: error.message, isError: true };
  }
}
