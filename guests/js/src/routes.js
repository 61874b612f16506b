/** Workflows, agents and other pipelines. Needs `allow.routes`. */

/** @import { Body } from "./types.js" */
import { host } from "./host.js";
import { Reply } from "./reply.js";
import { BODY, TEXT, headerPairs, only, optional } from "./wire.js";

/**
 * Starts a call. Without a `body`, the target gets this exchange's, and the conversation. With one, the conversation
 * is left out unless `withTranscript` asks for it.
 * @param {string} target Such as `agent://helper`.
 * @param {Body} [body]
 * @param {{ headers?: Record<string, string>, withTranscript?: boolean }} options
 */
export function call(target, body, options = {}) {
  const { headers = {}, withTranscript = body === undefined } = only(["headers", "withTranscript"], options);
  const source = host.routes.call({
    target: TEXT.lower(target),
    body: optional(BODY).lower(body),
    headers: headerPairs(headers).map(([name, value]) => [TEXT.lower(name), TEXT.lower(value)]),
    withTranscript: Boolean(withTranscript),
  });
  return new Reply(source);
}
