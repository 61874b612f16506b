/**
 * Write a helix-wasm-host pipeline as an async generator, the default export of `pipeline.js` or `pipeline.ts`:
 *
 *     export default async function* (exchange) {
 *       yield `You said: ${exchange.text}`;
 *     }
 *
 * `model`, `tools`, `routes` and `fetch` need grants, so they are part of a component only if it uses them.
 */

export { Exchange } from "./exchange.js";
export { HelixError } from "./host.js";
export { Reply } from "./reply.js";
export * as files from "./files.js";
export * as model from "./model.js";
export * as routes from "./routes.js";
export * as session from "./session.js";
export * as tools from "./tools.js";
export * as transcript from "./transcript.js";

/** @typedef {import("./types.js").Body} Body */
/** @typedef {import("./types.js").Chunk} Chunk */
/** @typedef {import("./types.js").Media} Media */
/** @typedef {import("./types.js").Message} Message */
/** @typedef {import("./types.js").Pipeline} Pipeline */
/** @typedef {import("./types.js").Tool} Tool */
/** @typedef {import("./types.js").ToolCall} ToolCall */
/** @typedef {import("./types.js").ToolDescription} ToolDescription */
