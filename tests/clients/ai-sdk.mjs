// The class inside useChat, in a current release and in 5.0.0, which refuses any key it does not know.
import assert from "node:assert/strict";
import { describe, test } from "node:test";
import * as current from "ai";
import * as early from "ai-5";
import { PICK_COLOUR, UNICODE, eventually, goOn, modelStops, url } from "./stage.mjs";

class State {
  status = "ready";
  snapshot = (value) => structuredClone(value);

  constructor(messages) {
    this.messages = messages;
  }

  pushMessage(message) {
    this.messages = [...this.messages, message];
  }

  replaceMessage(index, message) {
    this.messages = this.messages.with(index, message);
  }
}

/** What a page would draw. */
const outline = (chat) =>
  chat.messages.map(({ id, role, parts }) => ({
    id,
    role,
    parts: parts.map((part) => ["type", "text", "url", "state", "input", "output", "data"].map((key) => part[key])),
  }));

const reply = (chat) => chat.lastMessage?.parts.findLast(({ type }) => type === "text")?.text;
const isIdle = (chat) => chat.status === "ready";

async function say(chat, text, options) {
  await chat.sendMessage({ text }, options);
  assert.ifError(chat.error);
  return reply(chat);
}

const recap = async (chat) => JSON.parse(await say(chat, "recap")).slice(0, -1);

for (const [version, sdk] of Object.entries({ current, early })) {
  function open(path = "", settings = {}, messages = []) {
    const transport = new sdk.DefaultChatTransport({ api: url + path, body: { tools: [PICK_COLOUR] } });
    const chat = new sdk.AbstractChat({ state: new State(messages), transport, ...settings });
    chat.reload = async () => {
      const thread = await (await fetch(`${url}${path}/${chat.id}/messages`)).json();
      if (thread.messages.length > 0) await current.validateUIMessages(thread);
      return open(path, { ...settings, id: chat.id }, thread.messages);
    };
    return chat;
  }

  const sendsToolOutputs = { sendAutomaticallyWhen: sdk.lastAssistantMessageIsCompleteWithToolCalls };
  const answerTool = (chat, output) => chat.addToolResult({ tool: "pickColour", toolCallId: "paint", output });

  describe(version, () => {
    test("text and files go through exactly, and come back after a reload", async () => {
      const chat = open("/echo");
      assert.equal(await say(chat, UNICODE), UNICODE);
      const url = `data:text/plain;base64,${btoa("tide")}`;
      await chat.sendMessage({ files: [{ type: "file", mediaType: "text/plain", filename: "a.txt", url }] });
      assert.match(reply(chat), /tide/);
      assert.deepEqual(outline(await chat.reload()), outline(chat));
    });

    test("an answer of many steps is in the next prompt once, with or without a reload", async () => {
      for (const reloads of [false, true]) {
        const chat = open("", sendsToolOutputs);
        await say(chat, "look");
        const types = ["step-start", "reasoning", "text", "tool-lookup", "tool-lookup", "step-start", "text"];
        assert.deepEqual(chat.lastMessage.parts.map(({ type }) => type), types);
        const next = await chat.reload();
        assert.deepEqual(outline(next), outline(chat));
        const seen = await recap(reloads ? next : chat);
        assert.deepEqual(seen.map((line) => line.split(":")[0]), ["user", "assistant", "tool", "tool", "assistant"]);
        const stored = await (await fetch(`${url}/threads/${chat.id}/messages`)).json();
        assert.equal(stored.messages.length, 8);
      }
    });

    test("a regenerate or an edit cuts the history", async () => {
      const chat = open();
      await say(chat, "one");
      await say(chat, "look");
      await chat.regenerate();
      assert.deepEqual(outline(await chat.reload()), outline(chat));
      await chat.sendMessage({ text: "two", messageId: chat.messages[0].id });
      assert.deepEqual(await recap(chat), ["user: two", "assistant: You said: two"]);
    });

    test("a front-end tool's output carries on the same message", async () => {
      const chat = open("", sendsToolOutputs);
      await say(chat, "look and paint");
      await answerTool(chat, { colour: "teal" });
      await eventually(() => reply(chat) && isIdle(chat));
      assert.equal(chat.messages.length, 2);
      assert.deepEqual(outline(await chat.reload()), outline(chat));
      const results = (await recap(chat)).filter((line) => line.startsWith("tool"));
      assert.deepEqual(results.sort(), ["tool: it", 'tool: {"colour":"teal"}']);
    });

    test("a reload in mid-answer misses nothing and doubles nothing", async () => {
      const chat = open();
      await say(chat, "one");
      const running = chat.sendMessage({ text: "pause" });
      await eventually(() => reply(chat) === "one two ");
      await Promise.all([chat.stop(), running]);
      const next = await chat.reload();
      const following = next.resumeStream();
      await eventually(() => reply(next) === "one two ");
      await Promise.all([goOn(), following]);
      assert.deepEqual(outline(next), outline(await chat.reload()));
      // The first client has only part of that answer, which must not count as another one.
      assert.deepEqual((await recap(chat)).slice(2), ["user: pause", "assistant: one two three"]);
    });

    test("a reload after a tool's output brings back the whole message, and runs no tool again", async () => {
      let calls = 0;
      const chat = open("", { ...sendsToolOutputs, onToolCall: () => void calls++ });
      await say(chat, "paint it");
      void answerTool(chat, "pause");
      await eventually(() => reply(chat) === "one two ");
      const next = await chat.reload();
      const following = next.resumeStream();
      await eventually(() => reply(next) === "one two ");
      await Promise.all([goOn(), following, eventually(() => isIdle(chat))]);
      assert.deepEqual(outline(next), outline(chat));
      assert.equal(calls, 1);
    });

    test("the stop route ends the model call and keeps the text", async () => {
      const chat = open();
      const running = say(chat, "hang");
      await eventually(() => reply(chat) === "so far");
      await fetch(`${url}/${chat.id}/stop`, { method: "POST" });
      await Promise.all([running, modelStops()]);
      assert.deepEqual(await recap(chat), ["user: hang", "assistant: so far"]);
    });

    test("the page does not run a call that was cut off", async () => {
      const chat = open("", { onToolCall: () => assert.fail("it ran") });
      const running = say(chat, "half a call");
      await eventually(() => chat.lastMessage?.parts.at(-1)?.state === "input-streaming");
      await fetch(`${url}/${chat.id}/stop`, { method: "POST" });
      await running;
      assert.equal(await say(chat, "next"), "You said: next");
    });

    test("a failure is the chat's error", async () => {
      const chat = open("/odd");
      await chat.sendMessage({ text: "trap" });
      assert.deepEqual([reply(chat), chat.status], ["par", "error"]);
    });

    test("cards, state and questions are data parts", async () => {
      const form = open("/form");
      await say(form, "a table");
      assert.equal(form.lastMessage.parts.at(-1).type, "data-a2ui-surface");
      assert.deepEqual(outline(await form.reload()), outline(form));

      const seen = [];
      await say(open("/annotate", { onData: ({ type, data }) => seen.push([type, data]) }), "go");
      assert.deepEqual(seen, [["data-state", { "km/h": 30 }]]);

      const asked = open("/ask");
      await say(asked, "go");
      const next = await asked.reload();
      const resume = [{ interruptId: next.lastMessage.parts.at(-1).id, status: "resolved", payload: "teal" }];
      await next.sendMessage(undefined, { body: { resume } });
      assert.equal(reply(next), '"teal"');
    });

    if (sdk === early) return;

    test("a call waits for approval, across a reload", async () => {
      for (const [approved, state] of [[true, "output-available"], [false, "output-denied"]]) {
        const first = open("", { sendAutomaticallyWhen: sdk.lastAssistantMessageIsCompleteWithApprovalResponses });
        await say(first, "refund");
        const chat = await first.reload();
        assert.deepEqual(outline(chat), outline(first));
        await chat.addToolApprovalResponse({ id: chat.lastMessage.parts.at(-1).approval.id, approved });
        await eventually(() => reply(chat) && isIdle(chat));
        assert.equal(chat.lastMessage.parts[1].state, state);
        assert.equal(reply(chat) === "Got paid", approved);
        assert.equal((await recap(chat)).length, 4);
      }
    });
  });
}
