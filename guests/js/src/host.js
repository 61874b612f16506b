/** @import { Untyped } from "./types.js" */
import { TEXT } from "./wire.js";

/**
 * The host's interfaces, in the shape that componentize-qjs gives them. `component` or `testing` fills them in.
 * @type {Record<string, Untyped>}
 */
export const host = {};

/** An error for the client to read. Any other is logged, and the client is told only that the run failed. */
export class HelixError extends Error {
  name = "HelixError";

  /**
   * @param {string} message
   * @param {string} code One of the host's codes, such as `bad_request` or `denied`.
   */
  constructor(message, code = "pipeline_error") {
    super(message);
    this.code = TEXT.lower(code);
  }
}

/** @param {{ message: string, code: string }} failure */
export const errorOf = (failure) => new HelixError(failure.message, failure.code);

/**
 * Waits for an import that may return a `failure`.
 * @param {Promise<Untyped>} call
 */
export async function settled(call) {
  try {
    return await call;
  } catch (/** @type {Untyped} */ error) {
    throw error?.payload ? errorOf(error.payload) : error;
  }
}
