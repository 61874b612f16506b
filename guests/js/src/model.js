/** Language models. Needs `allow.models`. */

/** @import { ChatRequest, Turn, Untyped } from "./types.js" */
import { errorOf, host } from "./host.js";
import { Reply } from "./reply.js";
import { BOOLEAN, MESSAGE, NUMBER, TEXT, TOOL, TOOL_CALL, U32, many, only, optional, record } from "./wire.js";

const OPTIONS = {
  model: optional(TEXT),
  system: optional(TEXT),
  withTranscript: BOOLEAN,
  messages: many(MESSAGE),
  tools: many(TOOL),
  contextTokens: optional(U32),
  maxTokens: optional(U32),
  temperature: optional(NUMBER),
};
const REQUEST = record(OPTIONS);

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
 * @param {Omit<ChatRequest, "prompt">} options
 */
export function chat(request = {}, options = {}) {
  const names = Object.keys(OPTIONS);
  const first = typeof request === "string" ? { prompt: request } : only(["prompt", ...names], request);
  const { prompt, withTranscript, ...rest } = { ...first, ...only(names, options) };
  const lowered = REQUEST.lower({ ...rest, withTranscript: withTranscript ?? prompt === undefined });
  if (prompt !== undefined) lowered.messages.push(MESSAGE.lower({ type: "user", parts: [prompt] }));
  const [source, turn] = host.model.chat(lowered);
  return new Chat(source, turn);
}
