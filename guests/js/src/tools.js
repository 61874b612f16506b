/** The tools in this pipeline's `tools:`, and the front end's own. */

/** @import { Tool, ToolCall } from "./types.js" */
import { host, settled } from "./host.js";
import { Reply } from "./reply.js";
import { TOOL, TOOL_CALL, many } from "./wire.js";

/**
 * What to offer a model.
 * @returns {Promise<Tool[]>}
 */
export const available = async () => many(TOOL).lift(await settled(host.tools.available()));

/**
 * Starts a call. The reply holds any state changes and surfaces that the tool makes, then: a `tool-result`, also for a
 * tool that failed; an `interrupt`, if the call needs approval; or neither, if the front end is to run it. Yield those
 * chunks.
 * @param {ToolCall} call
 */
export const call = (call) => new Reply(host.tools.call(TOOL_CALL.lower(call)));

/**
 * The calls whose approval the user has just given or refused. Pass each to `call`.
 * @returns {Promise<ToolCall[]>}
 */
export const answered = async () => many(TOOL_CALL).lift(await settled(host.tools.answered()));
