// The chat as it is shown: messages, tool calls, cards and questions.
import { byId, element, followEnd } from "./dom.js";

/** @typedef {import("./api.js").RunEvent} RunEvent */
/** @typedef {{ id: string, reason: string, message?: string }} Interrupt */
/** @typedef {{ draw(operations: object[], onAction: (action: object) => void): HTMLElement[] }} Renderer */

const list = byId("messages", HTMLDivElement);
followEnd(list);

const rendererPath = "./renderer.js";
/** @type {Promise<Renderer | undefined>} */
const renderer = import(rendererPath).catch(() => undefined);

export class Conversation {
  /** What later events add to, by the id of its message or tool call. @type {Map<string, HTMLElement>} */
  #shown = new Map();
  #carryOn;

  /** @param {(input: object) => void} carryOn starts a run with a click or with answers */
  constructor(carryOn) {
    this.#carryOn = carryOn;
    list.replaceChildren();
  }

  /** @param {string} className @param {...(Node | string)} content */
  add(className, ...content) {
    return list.appendChild(element("div", { className, role: className === "error" ? "alert" : null }, ...content));
  }

  /** @param {RunEvent} event */
  async show(event) {
    switch (event.type) {
      case "TEXT_MESSAGE_START":
      case "REASONING_MESSAGE_START":
        return void this.#shown.set(event.messageId, this.add(event.role));
      case "TEXT_MESSAGE_CONTENT":
      case "REASONING_MESSAGE_CONTENT":
        return this.#shown.get(event.messageId)?.append(event.delta);
      case "TOOL_CALL_START": {
        const call = element("details", { className: "tool" }, element("summary", {}, event.toolCallName));
        return void this.#shown.set(event.toolCallId, list.appendChild(call).appendChild(element("pre", {})));
      }
      case "TOOL_CALL_ARGS":
        return this.#shown.get(event.toolCallId)?.append(event.delta);
      case "TOOL_CALL_RESULT":
        return this.#shown.get(event.toolCallId)?.append(`\n→ ${event.content}`);
      case "STEP_STARTED":
        return void this.add("note", event.stepName);
      case "ACTIVITY_SNAPSHOT":
        return this.#showCard(event.messageId, event.content.a2ui_operations);
      case "RUN_ERROR":
        return void this.add("error", event.message);
      case "RUN_FINISHED":
        if (event.outcome?.type === "cancelled") this.add("note", "Stopped.");
        if (event.outcome?.type === "interrupt") void this.#ask(event.outcome.interrupts);
    }
  }

  /** @param {string} id @param {object[]} operations */
  async #showCard(id, operations) {
    const card = this.#shown.get(id) ?? this.add("card");
    this.#shown.set(id, card);
    const asJson = (/** @type {string} */ reason) => [reason, element("pre", {}, JSON.stringify(operations, null, 2))];
    const onAction = (/** @type {object} */ userAction) => this.#carryOn({ forwardedProps: { a2uiAction: { userAction } } });
    try {
      const drawn = (await renderer)?.draw(operations, onAction);
      card.replaceChildren(...(drawn ?? asJson("This binary was built without npm, so it has no A2UI renderer.")));
    } catch (error) {
      card.replaceChildren(...asJson(`The renderer refused this surface: ${String(error)}`));
    }
  }

  /** @param {Interrupt[]} interrupts */
  async #ask(interrupts) {
    const resume = [];
    for (const interrupt of interrupts) {
      resume.push({ interruptId: interrupt.id, status: "resolved", payload: await this.#answerTo(interrupt) });
    }
    this.#carryOn({ resume });
  }

  /** @param {Interrupt} interrupt @returns {Promise<unknown>} */
  #answerTo({ reason, message }) {
    const text = element("input", { ariaLabel: "Answer" });
    const [yes, no] = [element("button", { className: "primary" }, "Approve"), element("button", {}, "Decline")];
    const controls = reason === "tool_call" ? [yes, no] : [text, element("button", { className: "primary" }, "Answer")];
    const form = list.appendChild(element("form", { className: "question" }, element("p", {}, message ?? reason), ...controls));
    // Not a button, so that a key meant for the chat approves nothing.
    Object.assign(form, { tabIndex: -1 }).focus();
    return new Promise((answer) =>
      form.addEventListener("submit", (event) => {
        event.preventDefault();
        const approved = event.submitter === yes;
        const given = text.isConnected ? text.value : { approved };
        controls.forEach((control) => control.remove());
        form.append(element("b", {}, typeof given === "string" ? given : approved ? "Approved" : "Denied"));
        answer(given);
      }),
    );
  }
}
