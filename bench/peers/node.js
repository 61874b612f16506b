// A bare AG-UI server on the official encoder and OpenAI's SDK: `node node.js PORT MODEL_URL`.
// It has no framework, history, validation or sandbox.
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:http";
import { EventEncoder } from "@ag-ui/encoder";
import OpenAI from "openai";

const [port, baseURL] = process.argv.slice(2);
const { completions } = new OpenAI({ baseURL, apiKey: "none" }).chat;
const encoder = new EventEncoder();

async function run(request, response) {
  let body = "";
  await once(request.setEncoding("utf8").on("data", (text) => (body += text)), "end");
  const input = JSON.parse(body);
  const [ids, messageId] = [{ threadId: input.threadId, runId: input.runId }, randomUUID()];
  const emit = (event) => response.write(encoder.encodeSSE(event));

  response.setHeader("content-type", "text/event-stream");
  emit({ type: "RUN_STARTED", ...ids });
  emit({ type: "TEXT_MESSAGE_START", messageId, role: "assistant" });
  const messages = input.messages.map((message) => ({ role: message.role, content: message.content }));
  const reply = await completions.create({ model: "m", messages, stream: true });
  response.once("close", () => reply.controller.abort());
  for await (const { choices } of reply) {
    if (choices[0]?.delta.content) emit({ type: "TEXT_MESSAGE_CONTENT", messageId, delta: choices[0].delta.content });
  }
  emit({ type: "TEXT_MESSAGE_END", messageId });
  emit({ type: "RUN_FINISHED", ...ids });
  response.end();
}

createServer((request, response) => void run(request, response).catch(() => response.destroy())).listen({
  host: "127.0.0.1",
  port: Number(port),
  backlog: 16384,
});
