/** `helix.session.state`: one JSON value that lasts from call to call in a thread or session. */

/** @import { Untyped } from "./types.js" */
import { host, settled } from "./host.js";
import { JSON_TEXT } from "./wire.js";

/**
 * The state as it is now, or null.
 * @returns {Promise<Untyped>}
 */
export const get = async () => JSON.parse(await settled(host.session.get()));

/**
 * Stores and gives `change(state)`. If another call changes the state first, `change` runs again on the newer value,
 * so no update is lost.
 * @template T
 * @param {(state: Untyped) => T | Promise<T>} change
 * @returns {Promise<T>}
 */
export async function update(change) {
  for (;;) {
    const before = await settled(host.session.get());
    const after = await change(JSON.parse(before));
    if (await settled(host.session.compareAndSet(before, JSON_TEXT.lower(after)))) return after;
  }
}
