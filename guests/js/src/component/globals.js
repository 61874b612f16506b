/** Adds the common globals that QuickJS lacks. */

/** @import { Untyped } from "../types.js" */
import { host } from "../host.js";
import { TextDecoder, TextEncoder } from "./utf8.js";

/** @param {unknown} value */
function show(value) {
  if (value instanceof Error) return `${value}\n${value.stack}`;
  try {
    return typeof value === "object" ? JSON.stringify(value) : String(value);
  } catch {
    return Object.prototype.toString.call(value);
  }
}

/**
 * A module's top level runs at build time, when there is no host to log to.
 * @type {(level: string) => (...values: unknown[]) => void}
 */
const logAt =
  (level) =>
  (...values) =>
    host.log?.write(level, values.map(show).join(" ").toWellFormed());

/** @type {Map<number, Untyped>} */
const timers = new Map();
let lastTimer = 0;

/** @type {(repeats: boolean) => (callback: Function, delay?: number, ...values: unknown[]) => number} */
const timer =
  (repeats) =>
  (callback, delay = 0, ...values) => {
    const id = ++lastTimer;
    const wait = () => {
      const waiting = host.clock.waitFor(BigInt(Math.max(delay | 0, 0)) * 1_000_000n);
      timers.set(id, waiting);
      waiting.then(fire, () => {}).catch(console.error);
    };
    const fire = () => {
      if (!timers.delete(id)) return;
      if (repeats) wait();
      callback(...values);
    };
    wait();
    return id;
  };

/** @param {number} id */
function clearTimer(id) {
  timers.get(id)?.cancel?.();
  timers.delete(id);
}

/** @param {ArrayBufferView} array */
function getRandomValues(array) {
  const bytes = new Uint8Array(array.buffer, array.byteOffset, array.byteLength);
  for (let filled = 0; filled < bytes.length; ) {
    const more = host.random.getRandomBytes(BigInt(bytes.length - filled));
    bytes.set(more, filled);
    filled += more.length;
  }
  return array;
}

function randomUUID() {
  const bytes = new Uint8Array(16);
  getRandomValues(bytes);
  [bytes[6], bytes[8]] = [(bytes[6] & 0x0f) | 0x40, (bytes[8] & 0x3f) | 0x80];
  const hex = Array.from(bytes, (byte) => byte.toString(16).padStart(2, "0")).join("");
  return hex.replace(/(.{8})(.{4})(.{4})(.{4})/, "$1-$2-$3-$4-");
}

// QuickJS's own generator is seeded at build time, and would give every run the same numbers.
const seededAtBuild = Math.random;
Math.random = () => (host.random ? Number(host.random.getRandomU64() >> 11n) / 2 ** 53 : seededAtBuild());

Object.assign(globalThis, {
  console: {
    debug: logAt("debug"),
    log: logAt("info"),
    info: logAt("info"),
    warn: logAt("warn"),
    error: logAt("error"),
  },
  crypto: { getRandomValues, randomUUID },
  setTimeout: timer(false),
  setInterval: timer(true),
  clearTimeout: clearTimer,
  clearInterval: clearTimer,
  TextDecoder,
  TextEncoder,
});
