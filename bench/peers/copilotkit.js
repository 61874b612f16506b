// CopilotKit's runtime with its built-in agent: `node copilotkit.js PORT MODEL_URL`.
import { createServer } from "node:http";
import { createOpenAI } from "@ai-sdk/openai";
import { BuiltInAgent, CopilotRuntime } from "@copilotkit/runtime/v2";
import { createCopilotNodeListener } from "@copilotkit/runtime/v2/node";

const [port, baseURL] = process.argv.slice(2);
const agent = new BuiltInAgent({ model: createOpenAI({ baseURL, apiKey: "none" }).chat("m") });
const runtime = new CopilotRuntime({ agents: { default: agent } });

// The load hangs up on the runs that are open when its time is over.
process.on("unhandledRejection", () => {});
createServer(createCopilotNodeListener({ runtime, basePath: "/copilotkit" })).listen({
  host: "127.0.0.1",
  port: Number(port),
  backlog: 16384,
});
