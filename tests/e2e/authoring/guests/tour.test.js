import assert from "node:assert/strict";
import { test } from "node:test";
import { Exchange } from "helix";
import * as utf8 from "helix/component/utf8";
import { Host } from "helix/testing";
import pipeline from "./pipeline.js";

test("the fake host answers as the real one does", async () => {
  const host = new Host({
    model: () => ["Hel", "lo"],
    routes: { "wasm://echo": (body) => body },
    fetch: (request) => new Response(request.url),
  });
  const answers = [];
  for (const message of ["read", "relay", "route", "session", "session"]) {
    answers.push((await host.run(pipeline, message)).text);
  }
  assert.deepEqual(answers, ["HELLO", "<Hello>5", "there and back", "1", "2"]);
  const fetched = await host.run(pipeline, new Exchange("a", { config: { a: "http://a" } }));
  assert.equal(fetched.text, "http://a/mirror?q=a%26b");
  assert.equal((await new Host().run(pipeline, "read")).error.code, "denied");
});

test("the SDK's decoder agrees with Node's, wherever the bytes are cut", () => {
  const samples = [0x41, 0x80, 0x9f, 0xa0, 0xbb, 0xbf, 0xc3, 0xe0, 0xed, 0xef, 0xf0, 0xf4, 0xff];
  for (let index = 0; index < samples.length ** 4; index++) {
    const pick = (place) => samples[Math.floor(index / samples.length ** place) % samples.length];
    const [bytes, cut, decoder] = [Uint8Array.from([0, 1, 2, 3], pick), index % 5, new utf8.TextDecoder()];
    const text = decoder.decode(bytes.subarray(0, cut), { stream: true }) + decoder.decode(bytes.subarray(cut));
    assert.equal(text, new TextDecoder().decode(bytes));
  }
});
