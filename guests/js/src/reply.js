/** @import { Chunk, Untyped } from "./types.js" */
import { errorOf } from "./host.js";
import { CHUNK } from "./wire.js";

/** The method by which a reply gives up what is left of it. */
export const RELAY = Symbol("relay");

/**
 * The text of a chunk that is part of the answer, be it text or JSON.
 * @param {Chunk} chunk
 */
export const answerOf = (chunk) =>
  typeof chunk === "string" ? chunk : chunk.type === "json" ? JSON.stringify(chunk.value) : "";

/**
 * A call that is already running. Read it with `for await`, or yield it to have the host pass the rest on, which costs
 * far less. The call is cancelled when nothing refers to its reply.
 */
export class Reply {
  #source;
  /** @type {Untyped[]} The next chunk is the last. */
  #received = [];
  /** @type {Promise<void> | undefined} */
  #reading;
  #isRelayed = false;

  /** @param {Untyped} source */
  constructor(source) {
    this.#source = source;
  }

  [Symbol.asyncIterator]() {
    return this;
  }

  /** @returns {Promise<IteratorResult<Chunk, undefined>>} */
  async next() {
    this.#refuseIfRelayed();
    while (!this.#received.length && this.#source && !this.#isRelayed) await (this.#reading ??= this.#read());
    const chunk = this.#isRelayed ? undefined : this.#received.pop();
    if (chunk?.tag === "error") throw errorOf(chunk.val);
    return chunk ? { done: false, value: CHUNK.lift(chunk) } : { done: true, value: undefined };
  }

  /** Waits for the whole answer, be it text or JSON, and drops the other chunks. */
  async text() {
    let answer = "";
    for await (const chunk of this) answer += answerOf(chunk);
    return answer;
  }

  /** @returns {Promise<Untyped[]>} */
  async [RELAY]() {
    this.#refuseIfRelayed();
    this.#isRelayed = true;
    await this.#reading;
    return [...this.#received.reverse(), ...(this.#source ? [{ tag: "relay", val: this.#source }] : [])];
  }

  async #read() {
    this.#received = (await this.#source.read()).reverse();
    this.#reading = undefined;
    const last = this.#received[0].tag;
    if (last === "done" || last === "error") this.#source = undefined;
    if (last === "done") this.#received.shift();
  }

  #refuseIfRelayed() {
    if (this.#isRelayed) throw new Error("this reply was yielded, so the host has it now");
  }
}
