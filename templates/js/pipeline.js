/** @type {import("helix").Pipeline} */
export default async function* (exchange) {
  yield `${exchange.config.greeting}! You said: `;
  // To have a model answer, grant one in helix.yaml, import `model` from "helix", and `yield model.chat()`.
  yield exchange.text;
}
