import { HelixError, files, model, routes, session, tools, transcript } from "helix";

export const tool = { description: "Gives a tour.", parameters: { type: "object", required: ["message"] } };

const sleep = (milliseconds) => new Promise((resolve) => setTimeout(resolve, milliseconds));

export default async function* (exchange) {
  if ("helix.resume" in exchange.properties) return yield* (await tools.answered()).map(tools.call);
  if (exchange.body.type === "json") return yield { type: "json", value: [exchange.json.message] };
  switch (exchange.text) {
    case "read":
    case "refuse":
      for await (const token of model.chat()) yield token.toUpperCase();
      return;
    case "relay": {
      const reply = model.chat();
      yield* ["<", reply];
      await reply.turn();
      return yield `>${(await reply.turn()).text.length}`;
    }
    case "tools": {
      const reply = model.chat({ tools: await tools.available() });
      yield reply;
      return yield* (await reply.turn()).toolCalls.map(tools.call);
    }
    case "prompt":
      return model.chat("Summarise", { system: "Be brief." });
    case "returned":
      yield "Sorry, ";
      return "no.";
    case "misnamed":
      return { type: "state", state: {} };
    case "transcript":
      return yield model.chat({ messages: transcript.messages(), withTranscript: false });
    case "files": {
      const [given] = exchange.media;
      const copy = files.create(given.mediaType, files.read(given), given.name);
      await model.chat({ messages: [{ type: "user", parts: [copy] }], withTranscript: false }).turn();
      return yield `${copy.name} ${copy.size} ${new TextDecoder().decode(files.read(copy, 1, 3))}`;
    }
    case "chunks":
      return yield* routes.call("wasm://misbehave", exchange.config.chunks);
    case "not bytes":
      return yield files.create("text/plain", "5");
    case "route":
      return yield routes.call("wasm://echo", "there and back");
    case "long":
      return yield `a${"😀".repeat(300_000)}`;
    case "many":
      for (let count = 0; count < 5000; count++) yield "x ";
      return;
    case "sleep":
      yield "before ";
      await sleep(5);
      return yield "after";
    case "state":
      yield { type: "state", value: { count: 1 } };
      return yield { type: "custom", name: "seen", value: [true] };
    case "deliberate":
      throw new HelixError("No such order.", "bad_request");
    case "accident":
      throw new Error("hunter2");
    case "session":
      return yield String(await session.update((visits) => (visits ?? 0) + 1));
    case "surrogate":
      return yield "a😀".slice(0, 2);
    case "number":
      return yield 7;
    case "twice": {
      const reply = model.chat();
      return yield* [reply, reply];
    }
    case "timeout":
      clearTimeout(setTimeout(() => console.error("trapped"), 1));
      await Promise.race([sleep(3_600_000), sleep(5)]);
      return yield "gave up";
    case "random":
      return yield `${Math.random()} ${crypto.randomUUID().length}`;
    default: {
      const url = `${exchange.config[exchange.text]}/mirror?q=${encodeURIComponent("a&b")}`;
      const response = await fetch(url, { method: "POST", body: "é".repeat(100_000) });
      yield { type: "custom", name: "vary", value: response.headers.get("vary") };
      yield await response.text();
    }
  }
}
