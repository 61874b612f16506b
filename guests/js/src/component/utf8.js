/** `TextEncoder` and `TextDecoder` for UTF-8, on the engine's URI functions. A "binary" string has a byte a unit. */

import { only } from "../wire.js";

/** Well under the engine's limit on the arguments of one call. */
const BYTES_PER_CALL = 8192;
const TAIL = "[\\x80-\\xbf]";
const FIRST_TWO_OF_THREE = `\\xe0[\\xa0-\\xbf]|\\xed[\\x80-\\x9f]|[\\xe1-\\xec\\xee\\xef]${TAIL}`;
const FIRST_TWO_OF_FOUR = `\\xf0[\\x90-\\xbf]|\\xf4[\\x80-\\x8f]|[\\xf1-\\xf3]${TAIL}`;
const WHOLE = `(?:[\\xc2-\\xdf]|${FIRST_TWO_OF_THREE}|(?:${FIRST_TWO_OF_FOUR})${TAIL})${TAIL}`;
const BEGUN = `(?:${FIRST_TWO_OF_FOUR})${TAIL}?|${FIRST_TWO_OF_THREE}|[\\xc2-\\xf4]`;
const NOT_ASCII = new RegExp(`(${WHOLE})|${BEGUN}|[\\x80-\\xff]`, "g");
const UNFINISHED = new RegExp(`(?:${BEGUN})$`);

export class TextEncoder {
  encoding = "utf-8";

  encode(text = "") {
    const binary = unescape(encodeURIComponent(String(text).toWellFormed()));
    return new Uint8Array(binary.length).map((_, index) => binary.charCodeAt(index));
  }
}

export class TextDecoder {
  encoding = "utf-8";
  #held = "";
  #isAtStart = true;

  /** @param {{ fatal?: boolean, ignoreBOM?: boolean }} options */
  constructor(encoding = "utf-8", options = {}) {
    if (!/^utf-?8$/i.test(encoding)) throw new RangeError("only UTF-8 can be decoded here");
    const { fatal = false, ignoreBOM = false } = only(["fatal", "ignoreBOM"], options);
    this.fatal = fatal;
    this.ignoreBOM = ignoreBOM;
  }

  /**
   * @param {ArrayBuffer | ArrayBufferView} input
   * @param {{ stream?: boolean }} options
   */
  decode(input = new Uint8Array(), options = {}) {
    const { stream = false } = only(["stream"], options);
    const isView = ArrayBuffer.isView(input);
    const bytes = isView ? new Uint8Array(input.buffer, input.byteOffset, input.byteLength) : new Uint8Array(input);
    let binary = this.#held;
    for (let start = 0; start < bytes.length; start += BYTES_PER_CALL) {
      binary += Reflect.apply(String.fromCharCode, undefined, bytes.subarray(start, start + BYTES_PER_CALL));
    }
    this.#held = (stream && UNFINISHED.exec(binary.slice(-3))?.[0]) || "";
    const text = decodeBinary(binary.slice(0, binary.length - this.#held.length), this.fatal);
    const hasMark = !this.ignoreBOM && this.#isAtStart && text.startsWith("\ufeff");
    this.#isAtStart = !stream || (this.#isAtStart && !text);
    return hasMark ? text.slice(1) : text;
  }
}

/**
 * @param {string} binary
 * @param {boolean} isFatal
 */
function decodeBinary(binary, isFatal) {
  try {
    return decodeURIComponent(escape(binary));
  } catch {
    if (isFatal) throw new TypeError("the bytes are not UTF-8");
    return binary.replace(NOT_ASCII, (_, whole) => (whole ? decodeURIComponent(escape(whole)) : "\ufffd"));
  }
}
