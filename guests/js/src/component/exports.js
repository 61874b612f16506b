/** Implements the world's exports with a project's module. Works only inside a component. */

/** @import { Pipeline, ToolDescription, Untyped } from "../types.js" */
import { checked, drive } from "../drive.js";
import { Exchange } from "../exchange.js";
import { host } from "../host.js";
import { BODY, JSON_TEXT, TEXT, optional, record } from "../wire.js";

/**
 * @param {{ default?: Pipeline, tool?: ToolDescription }} project
 * @param {Record<string, Untyped>} imports
 */
export function implement(project, imports) {
  const pipeline = checked(project.default);
  Object.assign(host, imports);
  const description = optional(record({ description: TEXT, parameters: JSON_TEXT })).lower(project.tool);
  return {
    describe: () => description,
    /** @param {Untyped} exchange */
    async run(exchange) {
      const { readable, writable } = host.wit.Stream(host.wit.Stream.CHUNK);
      /** @param {Untyped[]} batch */
      const write = async (batch) => batch.length === (await writable.writeAll(batch));
      void drive(() => pipeline(lift(exchange)), write).finally(() => writable.drop());
      return readable;
    },
  };
}

/** @param {Untyped} exchange */
function lift({ body, headers, properties, caller, config }) {
  /** @type {(entry: [string, string]) => [string, unknown]} */
  const parse = ([name, json]) => [name, JSON.parse(json)];
  return new Exchange(BODY.lift(body), {
    headers: Object.fromEntries(headers),
    properties: Object.fromEntries(properties.map(parse)),
    caller: caller ? { subject: caller.subject, claims: JSON.parse(caller.claims) } : undefined,
    config: JSON.parse(config),
  });
}
