/** Carries what a pipeline yields or returns to the host. */

/** @import { Pipeline, Untyped } from "./types.js" */
import { HelixError } from "./host.js";
import { RELAY, Reply } from "./reply.js";
import { CHUNK, TEXT } from "./wire.js";

/** At three bytes each, few enough UTF-16 units to fit the host's 1 MiB a chunk. */
const MAX_CHUNK_CHARACTERS = 256 * 1024;
/** A pipeline waits once this much is queued, so that a slow client pins little memory. */
const BATCH_CHARACTERS = 16 * 1024;
/** What a chunk weighs besides its text, so that empty ones fill a batch too. */
const CHUNK_WEIGHT = 64;
/** Nothing tells that a generator has begun to wait. One that is still busy yields within this many microtasks. */
const IDLE_MICROTASKS = 8;

/**
 * Gives back a pipeline, and refuses any other kind of function.
 * @param {Pipeline | undefined} pipeline
 */
export function checked(pipeline) {
  if (pipeline?.constructor.name === "AsyncGeneratorFunction") return pipeline;
  throw new TypeError("the pipeline's default export must be an `async function*`");
}

/**
 * Gives `write` all that is ready whenever the pipeline waits. Stops the pipeline if `write` returns false.
 * @param {() => ReturnType<Pipeline>} output
 * @param {(batch: Untyped[]) => Promise<boolean>} write
 */
export async function drive(output, write) {
  /** @type {Untyped[]} */
  let batch = [];
  let weight = 0;
  let isOpen = true;
  /** @type {Promise<void> | undefined} */
  let writing;

  async function writeAll() {
    while (isOpen && batch.length) {
      for (let idle = 0, seen = batch.length; idle < IDLE_MICROTASKS; seen = batch.length) {
        await undefined;
        idle = batch.length > seen ? 0 : idle + 1;
      }
      const ready = batch;
      [batch, weight] = [[], 0];
      isOpen = await write(ready);
    }
    writing = undefined;
  }

  /** @param {Untyped} chunk */
  function queue(chunk) {
    batch.push(chunk);
    weight += CHUNK_WEIGHT + (typeof chunk.val === "string" ? chunk.val : JSON.stringify(chunk.val ?? "")).length;
    if (isOpen) writing ??= writeAll();
  }

  try {
    const items = output();
    try {
      // `for await` would drop a returned value, and a generator around this one would slow every token.
      for (let item, done; !done; ) {
        ({ value: item, done } = await items.next());
        if (done && item === undefined) break;
        for (const chunk of item instanceof Reply ? await item[RELAY]() : split(CHUNK.lower(item))) {
          queue(chunk);
          if (weight >= BATCH_CHARACTERS) await writing;
          if (!isOpen) return;
        }
      }
    } finally {
      await items.return(undefined);
    }
    queue({ tag: "done" });
  } catch (error) {
    queue({ tag: "error", val: report(error) });
  }
  await writing;
}

/** @param {Untyped} chunk */
function split(chunk) {
  const { tag, val } = chunk;
  if ((tag !== "text" && tag !== "reasoning") || val.length <= MAX_CHUNK_CHARACTERS) return [chunk];
  const pieces = [];
  for (let start = 0, end; start < val.length; start = end) {
    end = start + MAX_CHUNK_CHARACTERS;
    if (val.codePointAt(end - 1) > 0xffff) end -= 1;
    pieces.push({ tag, val: val.slice(start, end) });
  }
  return pieces;
}

/**
 * Logs what the client may not see, and gives the rest.
 * @param {unknown} error
 */
function report(error) {
  if (error instanceof HelixError) return { code: TEXT.lower(String(error.code)), message: TEXT.lower(error.message) };
  console.error("The pipeline threw", error);
  return { code: "pipeline_error", message: "The pipeline failed." };
}
