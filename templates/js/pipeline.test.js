import assert from "node:assert/strict";
import { test } from "node:test";
import { Exchange } from "helix";
import { Host } from "helix/testing";
import pipeline from "./pipeline.js";

test("greets and repeats", async () => {
  const outcome = await new Host().run(pipeline, new Exchange("ping", { config: { greeting: "Hi" } }));
  assert.equal(outcome.text, "Hi! You said: ping");
});
