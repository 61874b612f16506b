// @copilotkit/core, which is what the React components run on, over both of its transports.
import assert from "node:assert/strict";
import { describe, test } from "node:test";
import { CopilotKitCore, ɵcreateThreadStore as createThreadStore } from "@copilotkit/core";
import { z } from "zod";
import { UNICODE, eventually, goOn, modelStops, url } from "./stage.mjs";

// Without a window it asks for no agents.
globalThis.window = { location: new URL(url), addEventListener() {}, removeEventListener() {} };

for (const runtimeTransport of ["rest", "single"]) {
  async function open(path = "", threadId = crypto.randomUUID(), settings = {}) {
    const core = new CopilotKitCore({ runtimeUrl: url + path, runtimeTransport, ...settings });
    const errors = [];
    core.subscribe({ onError: ({ error }) => void errors.push(error.message) });
    await eventually(() => ["connected", "error"].includes(core.runtimeConnectionStatus));
    const agent = Object.assign(core.getAgent("default"), { threadId });
    const reply = () => agent.messages.at(-1)?.content;
    async function say(content, parameters) {
      if (content) agent.addMessage({ id: crypto.randomUUID(), role: "user", content });
      await core.runAgent({ agent, ...parameters });
      return reply();
    }
    const connect = () => core.connectAgent({ agent });
    const reload = () => open(path, threadId, settings);
    return { core, agent, errors, reply, say, connect, reload };
  }

  async function reloaded(page) {
    const next = await page.reload();
    await next.connect();
    assert.deepEqual(next.errors, []);
    return next;
  }

  const recap = async (page) => JSON.parse(await page.say("recap")).slice(0, -1);

  describe(runtimeTransport, () => {
    test("a new client gets the messages that the first one saw", async () => {
      const page = await open("/echo");
      const source = { type: "data", value: btoa("high tide"), mimeType: "text/plain" };
      await page.say([{ type: "text", text: "read" }, { type: "document", source, metadata: { filename: "a.txt" } }]);
      assert.equal(await page.say(UNICODE), UNICODE);
      assert.equal(page.agent.messages.length, 4);
      assert.deepEqual((await reloaded(page)).agent.messages, page.agent.messages);
    });

    test("an answer of many steps is in the next prompt once, after a reload too", async () => {
      const page = await open();
      await page.say("look");
      const seen = await recap(await reloaded(page));
      assert.deepEqual(seen.map((line) => line.split(":")[0]), ["user", "assistant", "tool", "tool", "assistant"]);
    });

    test("the host fills in what messageFilter leaves out", async () => {
      const page = await open("", undefined, { messageFilter: (all) => all.slice(-1) });
      await page.say("one");
      assert.deepEqual(await recap(page), ["user: one", "assistant: You said: one"]);
    });

    test("a front-end tool is called once, beside one of the host's, and its answer is kept", async () => {
      let calls = 0;
      const tools = [{ name: "pickColour", parameters: z.object({}), handler: async () => (calls++, "teal") }];
      const page = await open("", undefined, { tools });
      assert.match(await page.say("look and paint"), /^Got /);
      assert.equal(calls, 1);
      const results = (await reloaded(page)).agent.messages.filter(({ role }) => role === "tool");
      assert.deepEqual(results.map(({ content }) => content).sort(), ["it", "teal"]);
    });

    test("a reload in mid-answer misses nothing and doubles nothing", async () => {
      const page = await open();
      await page.say("one");
      const running = page.say("pause");
      await eventually(() => page.reply() === "one two ");
      const next = await page.reload();
      const following = next.connect();
      await eventually(() => next.reply() === "one two ");
      await goOn();
      await Promise.all([running, following]);
      assert.equal(next.reply(), "one two three");
      assert.deepEqual(next.agent.messages, page.agent.messages);
    });

    test("Stop ends the model call, keeps the text and is no error", async () => {
      const page = await open();
      const running = page.say("hang");
      await eventually(() => page.reply() === "so far");
      page.core.stopAgent({ agent: page.agent });
      await Promise.all([running, modelStops()]);
      assert.deepEqual(await recap(page), ["user: hang", "assistant: so far"]);
      assert.deepEqual(page.errors, []);
    });

    test("state and an open approval come back after a reload", async () => {
      const annotated = await open("/annotate");
      await annotated.say("go");
      assert.deepEqual((await reloaded(annotated)).agent.state, { "km/h": 30 });

      const page = await open();
      await page.say("refund");
      const next = await reloaded(page);
      const [{ id: interruptId }] = next.agent.pendingInterrupts;
      const resume = [{ interruptId, status: "resolved", payload: { approved: true } }];
      assert.equal(await next.say(undefined, { resume }), "Got paid");
    });

    test("a click redraws its card and is no message", async () => {
      const page = await open("/form");
      const { surfaceId, catalogId } = (await page.say("a table")).a2ui_operations[0].createSurface;
      assert.equal(catalogId, "https://a2ui.org/specification/v0_9/basic_catalog.json");
      const userAction = { name: "book", surfaceId, sourceComponentId: "book", context: { name: "Ann" } };
      await page.say(undefined, { forwardedProps: { a2uiAction: { userAction } } });
      const { messages } = (await reloaded(page)).agent;
      assert.deepEqual(messages.map(({ role }) => role), ["user", "assistant", "activity"]);
      assert.match(JSON.stringify(messages[2].content), /Booked/);
      assert.deepEqual(messages, page.agent.messages);
    });

    test("a failure reaches onError", async () => {
      const page = await open("/odd");
      assert.equal(await page.say("trap"), "par");
      assert.equal(page.errors.length, 1);
    });

    test("the store behind useThreads lists, renames, archives and deletes", async () => {
      const headers = { Authorization: "Bearer key-of-ann-0123456789" };
      const pages = [await open("/private", undefined, { headers }), await open("/private", undefined, { headers })];
      for (const [index, page] of pages.entries()) await page.say(`topic ${index}`);
      const [{ core }, ids] = [pages[0], pages.map((page) => page.agent.threadId)];
      assert.equal(core.threadEndpoints.list, true);
      const store = createThreadStore({ fetch: core.ɵruntimeFetch });
      store.start();
      async function names(includeArchived = false) {
        store.setContext({ runtimeUrl: `${url}/private`, headers, agentId: "default", includeArchived, limit: 1 });
        await eventually(() => !store.getState().isLoading);
        if (store.getState().nextCursor) store.fetchNextPage();
        await eventually(() => !store.getState().isFetchingNextPage);
        return store.getState().threads.map(({ name }) => name).sort();
      }
      assert.deepEqual(await names(), ["topic 0", "topic 1"]);
      await store.renameThread(ids[0], "tides");
      await store.archiveThread(ids[1]);
      assert.deepEqual(await names(), ["tides"]);
      assert.deepEqual(await names(true), ["tides", "topic 1"]);
      await store.unarchiveThread(ids[1]);
      await store.deleteThread(ids[0]);
      assert.deepEqual(await names(), ["topic 1"]);
      await store.deleteThread(ids[1]);
      store.stop();
    });
  });
}
