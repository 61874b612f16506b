/** The bytes behind a `Media`. */

/** @import { Media } from "./types.js" */
import { host } from "./host.js";
import { BYTES, MEDIA, TEXT, U32, optional } from "./wire.js";

/**
 * The whole file, or up to `length` bytes from `offset`.
 * @param {Media} media
 * @returns {Uint8Array}
 */
export const read = (media, offset = 0, length = media.size) =>
  host.files.read(MEDIA.lower(media).id, U32.lower(offset), U32.lower(length));

/**
 * Makes a file of up to 1 MiB, to show a model or hand to the next step.
 * @param {string} mediaType
 * @param {Uint8Array} bytes
 * @param {string} [name]
 * @returns {Media}
 */
export const create = (mediaType, bytes, name) =>
  MEDIA.lift(host.files.create(TEXT.lower(mediaType), optional(TEXT).lower(name), BYTES.lower(bytes)));
