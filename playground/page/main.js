// Ties the controls to runs.
import { call, eventsOf, partFor } from "./api.js";
import { Conversation } from "./conversation.js";
import { byId, element } from "./dom.js";
import { inspectRun } from "./inspector.js";

const workflow = byId("workflow", HTMLSelectElement);
const prompt = byId("prompt", HTMLTextAreaElement);
const picker = byId("files", HTMLInputElement);
const composer = byId("composer", HTMLFormElement);
const [send, stop, newChat, toggleEvents] = [
  byId("send", HTMLButtonElement),
  byId("stop", HTMLButtonElement),
  byId("new-chat", HTMLButtonElement),
  byId("toggle-events", HTMLButtonElement),
];

/** @type {Set<File>} */
const attached = new Set();
let chat = startChat();

// `crypto.randomUUID` exists only on loopback and https.
function newId() {
  return crypto.getRandomValues(new BigUint64Array(2)).join("");
}

/** The host keeps the thread, so a run sends only what is new. */
function startChat() {
  prompt.focus();
  return { threadId: newId(), conversation: new Conversation((input) => void run(input)) };
}

/** @param {boolean} running */
function showRunning(running) {
  [send.hidden, stop.hidden, workflow.disabled, newChat.disabled] = [running, !running, running, running];
  if (document.activeElement === document.body || document.activeElement === (running ? send : stop)) prompt.focus();
}

/**
 * @param {object} input
 * @returns {Promise<boolean>} whether the host took it
 */
async function run(input) {
  if (send.hidden) return false;
  const [{ threadId, conversation }, inspect] = [chat, inspectRun()];
  let last;
  showRunning(true);
  try {
    const response = await call(`run?${new URLSearchParams({ workflow: workflow.value })}`, { threadId, ...input });
    for await (last of eventsOf(response)) {
      inspect(last);
      await conversation.show(last);
    }
    if (!/^RUN_(FINISHED|ERROR)$/.test(last?.type ?? "")) throw new Error("The connection to the host was lost.");
  } catch (error) {
    conversation.add("error", error instanceof Error ? error.message : String(error));
  }
  showRunning(false);
  return last !== undefined;
}

async function sendMessage() {
  const [text, files] = [prompt.value, [...attached]];
  if (send.hidden || (!text.trim() && !files.length)) return;
  const content = [{ type: "text", text }, ...(await Promise.all(files.map(partFor)))];
  chat.conversation.add("user", text, ...files.map((file) => element("small", {}, file.name)));
  prompt.value = "";
  attached.clear();
  attach([]);
  if (await run({ messages: [{ id: newId(), role: "user", content }] })) return;
  // A message that was refused is not lost.
  prompt.value ||= text;
  attach(files);
}

/** @param {Iterable<File>} files */
function attach(files) {
  for (const file of files) attached.add(file);
  const chips = [...attached].map((file) => {
    const onclick = () => (attached.delete(file), attach([]), prompt.focus());
    return element("li", {}, element("button", { type: "button", ariaLabel: `Remove ${file.name}`, onclick }, `× ${file.name}`));
  });
  byId("attached", HTMLUListElement).replaceChildren(...chips);
}

/** @param {boolean} shown */
function showInspector(shown) {
  byId("inspector", HTMLElement).hidden = !shown;
  toggleEvents.ariaExpanded = String(shown);
}

composer.addEventListener("submit", (event) => {
  event.preventDefault();
  void sendMessage();
});
prompt.addEventListener("keydown", (event) => {
  if (event.key === "Enter" && !event.shiftKey && !event.isComposing) {
    event.preventDefault();
    composer.requestSubmit();
  }
});
stop.addEventListener("click", () => void call("stop", { threadId: chat.threadId }));
document.addEventListener("keydown", (event) => {
  if (event.key === "Escape" && !stop.hidden) stop.click();
});

byId("attach", HTMLButtonElement).addEventListener("click", () => picker.click());
picker.addEventListener("change", () => {
  attach(picker.files ?? []);
  picker.value = "";
});
prompt.addEventListener("paste", (event) => attach(event.clipboardData?.files ?? []));
document.addEventListener("dragover", (event) => event.preventDefault());
document.addEventListener("drop", (event) => {
  event.preventDefault();
  attach(event.dataTransfer?.files ?? []);
});

newChat.addEventListener("click", () => (chat = startChat()));
workflow.addEventListener("change", () => {
  chat = startChat();
  // Arrow keys go on choosing.
  workflow.focus();
});
toggleEvents.addEventListener("click", () => showInspector(toggleEvents.ariaExpanded !== "true"));

showInspector(matchMedia("(width >= 64rem)").matches);
/** @type {Record<string, string[]>} */
const groups = await (await call("workflows")).json();
for (const [label, names] of Object.entries(groups)) {
  workflow.append(element("optgroup", { label }, ...names.map((name) => new Option(name))));
}
