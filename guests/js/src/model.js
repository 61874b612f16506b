/** Language models. Needs `allow.models`. */

/** @import { ChatRequest, Turn, Untyped } from "./types.js" */
import { errorOf, host } from "./host.js";
import { Reply } from "./reply.js";
import { MESSAGE, NUMBER, TEXT, TOOL, TOOL_CALL, U32, many, optional } from "./wire.js";

/** A model's reply. */
export class Chat extends Reply {
  #turn;

  /**
   * @param {Untyped} source
   * @param {Untyped} turn
   */
  constructor(source, turn) {
    super(source);
    this.#turn = turn;
  }

  /**
   * Waits for the finished turn, which comes whether the reply is read, yielded or neither.
   * @returns {Promise<Turn>}
   */
  async turn() {
    const { tag, val } = await this.#turn.read();
    if (tag === "err") throw errorOf(val);
    return { ...val, toolCalls: many(TOOL_CALL).lift(val.toolCalls) };
  }
}

/**
 * Starts a call: for the next turn of the conversation, unless given a prompt.
 * @param {string | ChatRequest} request A string is a `prompt`.
 */
export function chat(request = {}) {
  const { prompt, messages = [], ...options } = typeof request === "string" ? { prompt: request } : request;
  const [source, turn] = host.model.chat({
    model: optional(TEXT).lower(options.model),
    system: optional(TEXT).lower(options.system),
    withTranscript: Boolean(options.withTranscript ?? prompt === undefined),
    messages: many(MESSAGE).lower(prompt === undefined ? messages : [...messages, { type: "user", parts: [prompt] }]),
    tools: many(TOOL).lower(options.tools),
    contextTokens: optional(U32).lower(options.contextTokens),
    maxTokens: optional(U32).lower(options.maxTokens),
    temperature: optional(NUMBER).lower(options.temperature),
  });
  return new Chat(source, turn);
}
