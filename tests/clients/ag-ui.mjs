// @ag-ui/client, whose verifier checks the order of every event.
import assert from "node:assert/strict";
import { test } from "node:test";
import { HttpAgent } from "@ag-ui/client";
import { PICK_COLOUR, UNICODE, eventually, modelStops, url } from "./stage.mjs";

const open = (path = "") => new HttpAgent({ url: url + path });

/** Gives the run's events. */
async function run(agent, content, parameters = {}) {
  if (content) agent.addMessage({ id: crypto.randomUUID(), role: "user", content });
  const events = [];
  await agent.runAgent(parameters, { onEvent: ({ event }) => void events.push(event) });
  return events;
}

const reply = (agent) => agent.messages.at(-1).content;

test("a reply is five kinds of event with the request's ids, and its text is exact", async () => {
  const agent = open("/echo");
  const events = await run(agent, UNICODE, { runId: "r1" });
  const kinds = ["RUN_STARTED", "TEXT_MESSAGE_START", "TEXT_MESSAGE_CONTENT", "TEXT_MESSAGE_END", "RUN_FINISHED"];
  assert.deepEqual([...new Set(events.map((event) => event.type))], kinds);
  for (const { threadId, runId } of [events[0], events.at(-1)]) {
    assert.deepEqual([threadId, runId], [agent.threadId, "r1"]);
  }
  assert.equal(reply(agent), UNICODE);
});

test("a file sent in two shapes is inlined once", async () => {
  const [agent, data, mimeType] = [open("/echo"), btoa("port,depth\nOslo,12"), "text/csv"];
  const source = { type: "data", value: data, mimeType };
  await run(agent, [{ type: "document", source }, { type: "binary", data, mimeType }]);
  assert.equal(reply(agent).split("Oslo,12").length, 2);
});

test("reasoning, calls and the text after them are messages of their own, and go back once", async () => {
  const agent = open();
  await run(agent, "look");
  const roles = agent.messages.map(({ role }) => role);
  assert.deepEqual(roles.sort(), ["assistant", "assistant", "reasoning", "tool", "tool", "user"]);
  await run(agent, "recap");
  assert.equal(JSON.parse(reply(agent)).length, 6);
});

test("a front-end tool's answer reaches the model", async () => {
  const agent = open();
  const events = await run(agent, "paint it", { tools: [PICK_COLOUR] });
  assert.deepEqual(events.at(-1).outcome, { type: "success", pendingToolCallIds: ["paint"] });
  agent.addMessage({ id: "t1", role: "tool", toolCallId: "paint", content: "teal" });
  await run(agent, undefined, { tools: [PICK_COLOUR] });
  assert.equal(reply(agent), "Got teal");
});

test("a state patch applies to the client's state", async () => {
  const agent = open("/annotate");
  await run(agent, "go");
  assert.deepEqual(agent.state, { "km/h": 30 });
});

test("an interrupt is answered by resume", async () => {
  const agent = open("/ask");
  await run(agent, "go");
  await run(agent, undefined, { resume: [{ interruptId: "colour", status: "resolved", payload: "teal" }] });
  assert.equal(reply(agent), '"teal"');
});

test("a trap keeps the text so far and ends in one error", async () => {
  const agent = open("/odd");
  const events = await run(agent, "trap");
  assert.deepEqual([reply(agent), events.at(-1).type, events.at(-1).code], ["par", "RUN_ERROR", "guest_trap"]);
});

test("the stop route ends a run as cancelled", async () => {
  const agent = open();
  const running = run(agent, "hang");
  await eventually(() => reply(agent) === "so far");
  await fetch(`${url}/${agent.threadId}/stop`, { method: "POST" });
  assert.deepEqual((await running).at(-1).outcome, { type: "cancelled" });
  await modelStops();
});
