/** @import { Message } from "./types.js" */
import { host } from "./host.js";
import { MESSAGE, many } from "./wire.js";

/**
 * A copy of the conversation, oldest first. `model.chat` uses it without one.
 * @returns {Message[]}
 */
export const messages = () => many(MESSAGE).lift(host.transcript.messages());
