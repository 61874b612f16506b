import assert from "node:assert/strict";
import { test } from "node:test";
import { Exchange, HelixError, model, routes, tools } from "helix";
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

test("a returned value is a last yield", async () => {
  const host = new Host({ model: ({ system, messages }) => `${system} ${messages[0].parts}` });
  assert.equal((await host.run(pipeline, "returned")).text, "Sorry, no.");
  assert.equal((await host.run(pipeline, "prompt")).text, "Be brief. Summarise");
});

test("a function that is no generator is refused", async () => {
  const plain = async () => "Hi";
  await assert.rejects(new Host().run(plain, ""), /must be an `async function\*`/);
});

test("a mistake is logged with the wrong and the expected fields, and the pipeline cleans up", async (context) => {
  const logged = context.mock.method(console, "error", () => {});
  const mistakes = [
    [() => ({ type: "json", data: 1 }), /^unknown field data: expected { type, value }$/],
    [() => ({ type: "surface" }), /^surface.value: expected a JSON value, not undefined$/],
    [() => ({ type: "custom", name: "a", data: 1 }), /^unknown field data: expected { type, name, value }$/],
    [() => ({ type: "text", text: "Hi" }), /^expected a string or { type: "reasoning" .* not { type: "text", text }$/],
    [() => model.chat({ systemPrompt: "" }), /^unknown field systemPrompt: expected { prompt, model, system, /],
    [() => model.chat("Hi", { max_tokens: 1 }), /^unknown field max_tokens: expected .* maxTokens, /],
    [() => model.chat("Hi", { maxTokens: "1" }), /^maxTokens: expected a whole number from 0, not string$/],
    [() => model.chat(Promise.resolve("Hi")), /not Promise$/],
    [() => model.chat({ messages: [{ role: "user", content: "" }] }), /^messages: .*"user".* not { role, content }$/],
    [() => model.chat({ messages: [{ type: "user", content: "" }] }), /field content: expected { type, parts }$/],
    [() => tools.call({ id: "c", name: "f", args: "{}" }), /^unknown field args: expected .* arguments, /],
    [() => routes.call("wasm://echo", "", { header: {} }), /^unknown field header: expected { headers, /],
    [() => fetch("http://a", { json: {} }), /^unknown field json: expected { method, headers, body }$/],
    [() => new Exchange("", { configs: {} }), /^unknown field configs: /],
    [() => new Host({ models: () => "" }), /^unknown field models: /],
    [() => new HelixError("No.", { code: "denied" }), /^expected a string, not { code }$/],
  ];
  let cleanUps = 0;
  for (const [mistake, message] of mistakes) {
    const mistaken = async function* () {
      try {
        yield mistake();
      } finally {
        cleanUps++;
      }
    };
    assert.equal((await new Host().run(mistaken, "")).error.code, "pipeline_error");
    assert.match(logged.mock.calls.at(-1).arguments[1].message, message);
  }
  assert.equal(cleanUps, mistakes.length);
});

test("the SDK's decoder heeds its options", () => {
  assert.throws(() => new utf8.TextDecoder("utf-8", { fatal: true }).decode(Uint8Array.of(0xff)), /not UTF-8/);
  assert.equal(new utf8.TextDecoder("utf-8", { ignoreBOM: true }).decode(Uint8Array.of(0xef, 0xbb, 0xbf)), "\ufeff");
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
