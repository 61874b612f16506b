/** The core of `fetch`, over `wasi:http` 0.3. The bundler puts it into a component that mentions `fetch`. */

/** @import { Untyped } from "../types.js" */
import { HelixError, host } from "../host.js";
import { FETCH_OPTIONS, headerPairs, only } from "../wire.js";
import { TextDecoder, TextEncoder } from "./utf8.js";

const URL_PARTS = /^(https?):\/\/([^/?#]+)\/?([^#]*)/i;
const OK = { tag: "ok", val: null };

/**
 * @param {string} url
 * @param {object} options
 * @param {string} [options.method]
 * @param {Record<string, string> | [string, string][]} [options.headers]
 * @param {string | Uint8Array} [options.body]
 */
export async function fetch(url, options = {}) {
  const { method = "GET", headers = {}, body } = only(FETCH_OPTIONS, options);
  const [, scheme, authority, path] = URL_PARTS.exec(String(url).toWellFormed()) ?? [];
  if (!scheme) throw new TypeError("a request's URL must begin with https:// or http://");
  const bytes = typeof body === "string" ? new TextEncoder().encode(body) : body;
  if (bytes && !(bytes instanceof Uint8Array)) throw new TypeError("a request's body is a string or a Uint8Array");
  const entries = headerPairs(headers);
  if (bytes) entries.push(["content-length", String(bytes.length)]);

  const { wit, httpTypes: types } = host;
  try {
    const fields = types.Fields.fromList(
      entries.map(([name, value]) => [String(name).toWellFormed(), new TextEncoder().encode(value)]),
    );
    const contents = bytes ? wit.Stream.from([bytes], wit.Stream.U8).readable : null;
    const trailers = wit.Future.from(OK, wit.Future.RESULT_OPTION_OTHER_ERROR_CODE).readable;
    const [request] = types.Request.new(fields, contents, trailers, null);
    request.setMethod({ tag: "other", val: method.toUpperCase().toWellFormed() });
    request.setScheme({ tag: scheme.toUpperCase() });
    request.setAuthority(authority);
    request.setPathWithQuery(`/${path.replace(/[^!-~]+|["<>`]/g, encodeURIComponent)}`);
    return new Response(await host.http.send(request));
  } catch (/** @type {Untyped} */ error) {
    throw error?.payload ? explain(error.payload) : error;
  }
}

class Response {
  /** @param {Untyped} response */
  constructor(response) {
    /** @type {number} */
    this.status = response.getStatusCode();
    this.ok = this.status >= 200 && this.status < 300;
    this.headers = new Headers(response.getHeaders().copyAll());
    const outcome = host.wit.Future.from(OK, host.wit.Future.RESULT_VOID_ERROR_CODE).readable;
    const [stream, end] = host.httpTypes.Response.consumeBody(response, outcome);
    /** @type {AsyncIterable<Uint8Array>} */
    this.body = (async function* () {
      yield* stream;
      const { tag, val } = await end.read();
      if (tag === "err") throw explain(val);
    })();
  }

  async bytes() {
    const pieces = await Array.fromAsync(this.body);
    const bytes = new Uint8Array(pieces.reduce((size, piece) => size + piece.length, 0));
    pieces.reduce((offset, piece) => (bytes.set(piece, offset), offset + piece.length), 0);
    return bytes;
  }

  async arrayBuffer() {
    return (await this.bytes()).buffer;
  }

  async text() {
    return new TextDecoder().decode(await this.bytes());
  }

  async json() {
    return JSON.parse(await this.text());
  }
}

class Headers {
  #entries;

  /** @param {[string, Uint8Array][]} fields */
  constructor(fields) {
    this.#entries = fields.map(([name, value]) => [name.toLowerCase(), new TextDecoder().decode(value)]);
  }

  /** @param {string} name */
  get(name) {
    const values = this.#entries.filter(([key]) => key === name.toLowerCase()).map(([, value]) => value);
    return values.length ? values.join(", ") : null;
  }

  [Symbol.iterator]() {
    return this.#entries.values();
  }
}

/** @param {{ tag: string }} code */
function explain({ tag }) {
  return /^(HTTP-request-denied|destination-IP-prohibited)$/i.test(tag)
    ? new HelixError("The pipeline may not call that address. The host's log says what to grant.", "denied")
    : new TypeError(`an HTTP request failed: ${tag}`);
}
