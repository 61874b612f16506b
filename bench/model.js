// An OpenAI-compatible model that follows its prompt: `node model.js PORT`.
// "tokens=50 gap=20" gets w0 to w49, 20 ms apart. With "call=NAME" it first calls that tool.
// A GET gets search results, for the retrieval example.
import { createServer } from "node:http";
import { json } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";

/** @param {object} delta @param {string | null} reason */
function frame(delta, reason = null) {
  const choices = [{ index: 0, delta, finish_reason: reason }];
  const chunk = { id: "chatcmpl-7", object: "chat.completion.chunk", created: 1800000000, model: "m", choices };
  return `data: ${JSON.stringify(chunk)}\n\n`;
}

/** @param {number} index */
const word = (index) => frame({ ...(index === 0 && { role: "assistant" }), content: `w${index} ` });
/** @param {string} reason */
const ending = (reason) => `${frame({}, reason)}data: [DONE]\n\n`;

/** Whole answers by their length, so that the model is never what is slow. @type {Map<number, Buffer>} */
const answers = new Map();

/** @param {import("node:http").IncomingMessage} request @param {import("node:http").ServerResponse} response */
async function answer(request, response) {
  if (request.method === "GET") return void response.end('[{"title":"Tides","text":"Twice a day."}]');
  const { messages } = /** @type {{ messages: { role: string, content: unknown }[] }} */ (await json(request));
  const prompt = JSON.stringify(messages.slice(-3).find(({ role }) => role === "user")?.content).slice(0, 200);
  /** @param {string} name */
  const setting = (name) => new RegExp(`${name}=([\\w-]+)`).exec(prompt)?.[1];
  const [tokens, gap, tool] = [Number(setting("tokens") ?? 5), Number(setting("gap") ?? 0), setting("call")];
  response.setHeader("content-type", "text/event-stream");
  response.writeHead(200);

  if (tool && messages.at(-1)?.role !== "tool") {
    const call = { index: 0, id: "call-1", type: "function", function: { name: tool, arguments: '{"message":"hi"}' } };
    response.end(frame({ role: "assistant", tool_calls: [call] }) + ending("tool_calls"));
  } else if (gap === 0) {
    const whole = () => Buffer.from(Array.from({ length: tokens }, (_, index) => word(index)).join("") + ending("stop"));
    response.end(answers.get(tokens) ?? answers.set(tokens, whole()).get(tokens));
  } else {
    for (let index = 0; index < tokens && !response.destroyed; index++) {
      response.write(word(index));
      await sleep(gap);
    }
    response.end(ending("stop"));
  }
}

const server = createServer((request, response) => void answer(request, response).catch(() => response.destroy()));
server.keepAliveTimeout = 0;
server.listen({ host: "127.0.0.1", port: Number(process.argv[2]), backlog: 16384 });
