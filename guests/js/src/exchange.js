/** @import { Body, Media, Untyped } from "./types.js" */
import { HelixError } from "./host.js";
import { only } from "./wire.js";

const FIELDS = ["headers", "properties", "caller", "config"];

/** One call to a pipeline. */
export class Exchange {
  /**
   * @param {Body} body
   * @param {Partial<Pick<Exchange, "headers" | "properties" | "caller" | "config">>} rest
   */
  constructor(body, rest = {}) {
    const { headers = {}, properties = {}, caller, config = {} } = only(FIELDS, rest);
    /** The user's message, the previous step's output, a UI action or a tool's arguments. */
    this.body = body;
    /** @type {Record<string, string>} Such as `HelixAGUIThreadID`. */
    this.headers = headers;
    /** @type {Record<string, Untyped>} Such as `helix.agui.context`. */
    this.properties = properties;
    /** @type {{ subject: string, claims: Record<string, Untyped> } | undefined} As verified by the route's `auth:`. */
    this.caller = caller;
    /** @type {Untyped} This pipeline's `config:` in the YAML. */
    this.config = config;
  }

  /** Text as it is, JSON as its text, and of several parts the text ones, joined by a blank line. */
  get text() {
    if (Array.isArray(this.body)) return this.body.filter((part) => typeof part === "string").join("\n\n");
    return typeof this.body === "string" ? this.body : JSON.stringify(this.body.value);
  }

  /**
   * The body as JSON, such as a tool's arguments. Anything else is a `bad_request`.
   * @returns {Untyped}
   */
  get json() {
    try {
      return JSON.parse(this.text);
    } catch {
      throw new HelixError("The body is not the JSON expected.", "bad_request");
    }
  }

  /**
   * The images and other files in the body.
   * @returns {Media[]}
   */
  get media() {
    return Array.isArray(this.body) ? this.body.filter((part) => typeof part !== "string") : [];
  }
}
