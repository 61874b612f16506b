// An MCP server on the official SDK: `node server.mjs stateless|sessions`. It prints its URL, and
// speaks only the one generation of the protocol. It ends when its input closes.
import { randomUUID } from "node:crypto";
import { createServer } from "node:http";
import { toNodeHandler } from "@modelcontextprotocol/node";
import { Server as OlderServer } from "@modelcontextprotocol/sdk/server/index.js";
import { StreamableHTTPServerTransport } from "@modelcontextprotocol/sdk/server/streamableHttp.js";
import { CallToolRequestSchema, ListToolsRequestSchema } from "@modelcontextprotocol/sdk/types.js";
import { createMcpHandler, Server } from "@modelcontextprotocol/server";

const KEY = "mcp-secret-key";
const info = [{ name: "test", version: "1.0.0" }, { capabilities: { tools: {} } }];
const sessions = new Map();
const say = (text) => ({ content: [{ type: "text", text }] });
const number = { type: "number" };

const tools = [
  { name: "add", properties: { a: number, b: number }, run: ({ a, b }) => say(`${a + b}`) },
  { name: "jam", run: () => ({ ...say("The printer is jammed."), isError: true }) },
  { name: "hang", run: () => new Promise(() => {}) },
  {
    name: "who.am.i",
    properties: { customer: { type: "string", "x-mcp-header": "Customer" } },
    run: ({ customer }, headers) => ({
      content: [],
      structuredContent: { customer, authorization: headers.authorization, email: headers["x-email"] },
    }),
  },
];

/** One tool to a page. */
function list({ params }) {
  const page = Number(params?.cursor ?? 0);
  const { name, properties = {} } = tools[page];
  return {
    tools: [{ name, description: `The ${name} tool.`, inputSchema: { type: "object", properties } }],
    nextCursor: page + 1 < tools.length ? String(page + 1) : undefined,
  };
}

const call = ({ params }, headers) => tools.find(({ name }) => name === params.name).run(params.arguments, headers);

function statelessServer({ requestInfo }) {
  const server = new Server(...info);
  server.setRequestHandler("tools/list", list);
  server.setRequestHandler("tools/call", (request) => call(request, Object.fromEntries(requestInfo.headers)));
  return server;
}

async function serveInSession(request, response) {
  const id = request.headers["mcp-session-id"];
  if (id) return sessions.get(id)?.handleRequest(request, response) ?? response.writeHead(404).end();
  const server = new OlderServer(...info);
  server.setRequestHandler(ListToolsRequestSchema, list);
  server.setRequestHandler(CallToolRequestSchema, (asked, { requestInfo }) => call(asked, requestInfo.headers));
  const transport = new StreamableHTTPServerTransport({
    sessionIdGenerator: randomUUID,
    onsessioninitialized: (made) => sessions.set(made, transport),
  });
  await server.connect(transport);
  return transport.handleRequest(request, response);
}

const serve = {
  stateless: toNodeHandler(createMcpHandler(statelessServer, { legacy: "reject" })),
  sessions: serveInSession,
}[process.argv[2]];

const listener = createServer((request, response) => {
  if (request.url === "/mcp/forget-sessions") {
    sessions.clear();
    response.end();
  } else if (request.headers["x-api-key"] === KEY) {
    serve(request, response);
  } else {
    response.writeHead(401).end(`${request.headers["x-api-key"]} is not the key`);
  }
});
listener.listen(0, "127.0.0.1", () => console.log(`http://127.0.0.1:${listener.address().port}/mcp`));
process.stdin.on("end", () => process.exit()).resume();
