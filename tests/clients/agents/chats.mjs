// Each client library behind one face, with the front-end tool `pickColour` and the state `{gear: 2}`.
import { randomUUID } from "node:crypto";
import { HttpAgent } from "@ag-ui/client";
import { CopilotKitCore } from "@copilotkit/core";
import {
  AbstractChat,
  DefaultChatTransport,
  isToolUIPart,
  lastAssistantMessageIsCompleteWithApprovalResponses,
} from "ai";

const pickColour = { name: "pickColour", description: "Asks for a colour.", parameters: { type: "object" } };

function agentChat(agent, run) {
  agent.threadId = randomUUID();
  agent.setState({ gear: 2 });
  const last = (role) => agent.messages.findLast((message) => message.role === role).content;
  return {
    picks: 0,
    say(content) {
      agent.addMessage({ id: randomUUID(), role: "user", content });
      return run({});
    },
    approve(approved) {
      const [{ id }] = agent.pendingInterrupts;
      return run({ resume: [{ interruptId: id, status: "resolved", payload: { approved } }] });
    },
    answer: () => last("assistant"),
    lastResult: () => last("tool"),
    state: () => agent.state,
  };
}

function agUi(url) {
  const agent = new HttpAgent({ url });
  const chat = agentChat(agent, async function run(options) {
    await agent.runAgent({ ...options, tools: [pickColour] });
    const [call] = agent.messages.at(-1).toolCalls ?? [];
    if (call?.function.name !== pickColour.name) return;
    chat.picks += 1;
    agent.addMessage({ id: randomUUID(), role: "tool", toolCallId: call.id, content: "teal" });
    await run({});
  });
  return chat;
}

async function copilotkit(runtimeUrl) {
  // It asks for the list of agents only where there is a window.
  globalThis.window = Object.assign(new EventTarget(), { location: new URL(runtimeUrl) });
  const core = new CopilotKitCore({ runtimeUrl });
  await new Promise((resolve, reject) => {
    core.subscribe({
      onRuntimeConnectionStatusChanged: ({ status }) => status === "connected" && resolve(),
      onError: ({ error }) => reject(error),
    });
  });
  const agent = core.getAgent("default");
  const chat = agentChat(agent, (options) => core.runAgent({ agent, ...options }));
  core.addTool({
    name: pickColour.name,
    description: pickColour.description,
    handler() {
      chat.picks += 1;
      return "teal";
    },
  });
  return chat;
}

function aiSdk(api) {
  const store = {
    status: "ready",
    messages: [],
    pushMessage: (message) => store.messages.push(message),
    popMessage: () => store.messages.pop(),
    replaceMessage: (index, message) => store.messages.splice(index, 1, message),
    snapshot: structuredClone.bind(globalThis),
  };
  const state = { gear: 2 };
  const client = new (class extends AbstractChat {})({
    state: store,
    transport: new DefaultChatTransport({ api, body: () => ({ state, tools: [pickColour] }) }),
    onData({ type, data }) {
      if (type !== "data-state-patch") return;
      for (const { path, value } of data) state[path.slice(1).replaceAll("~1", "/")] = value;
    },
  });
  const parts = () => client.lastMessage.parts;
  const lastCall = () => parts().findLast(isToolUIPart);
  async function send(message) {
    await client.sendMessage(message);
    if (client.error) throw client.error;
    if (lastCall()?.state !== "input-available") return;
    chat.picks += 1;
    await client.addToolOutput({ tool: pickColour.name, toolCallId: lastCall().toolCallId, output: "teal" });
    await send();
  }
  const chat = {
    picks: 0,
    say: (text) => send({ text }),
    async approve(approved) {
      await client.addToolApprovalResponse({ id: lastCall().approval.id, approved });
      const isAnswered = () => lastAssistantMessageIsCompleteWithApprovalResponses({ messages: client.messages });
      if (!isAnswered()) throw new Error("useChat would not send the answer by itself");
      await send();
      if (isAnswered()) throw new Error("useChat would send the answer again");
    },
    answer: () => parts().findLast(({ type }) => type === "text").text,
    lastResult: () => JSON.stringify(lastCall().output),
    state: () => state,
  };
  return chat;
}

export const chats = { "ag-ui": agUi, copilotkit, "ai-sdk": aiSdk };
