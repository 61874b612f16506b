// Calls to the host, with the admin token.
import { byId } from "./dom.js";

/** @typedef {{ type: string, [field: string]: any }} RunEvent */

// The token arrives after `#`, which browsers send to no server, and leaves the address bar at once.
const given = new URLSearchParams(location.hash.slice(1)).get("token");
if (given) sessionStorage.setItem("token", given);
history.replaceState(null, "", location.pathname);

async function askForToken() {
  const [dialog, input] = [byId("sign-in", HTMLDialogElement), byId("token", HTMLInputElement)];
  input.value = "";
  dialog.showModal();
  await new Promise((closed) => dialog.addEventListener("close", closed, { once: true }));
  sessionStorage.setItem("token", input.value.trim());
}

/**
 * @param {string} path
 * @param {object} [body]
 * @returns {Promise<Response>}
 */
export async function call(path, body) {
  const headers = { authorization: `Bearer ${sessionStorage.getItem("token") ?? ""}` };
  const response = await fetch(`api/${path}`, { headers, method: body ? "POST" : "GET", body: JSON.stringify(body) });
  if (response.status === 401) return askForToken().then(() => call(path, body));
  if (response.ok) return response;
  const refusal = await response.json().catch(() => ({}));
  throw new Error(refusal.message ?? `The host answered ${response.status}.`);
}

/**
 * @param {Response} response
 * @returns {AsyncGenerator<RunEvent>}
 */
export async function* eventsOf(response) {
  const reader = response.body?.pipeThrough(new TextDecoderStream()).getReader();
  let unfinished = "";
  for (let read; (read = await reader?.read()) && !read.done; ) {
    const lines = read.value.split("\n");
    lines[0] = unfinished + lines[0];
    unfinished = lines.pop() ?? "";
    for (const line of lines) if (line.startsWith("data: ")) yield JSON.parse(line.slice("data: ".length));
  }
}

/**
 * A file as a part of an AG-UI message. The host tells images from documents.
 * @param {File} file
 */
export async function partFor(file) {
  const reader = new FileReader();
  await new Promise((onload, onerror) => Object.assign(reader, { onload, onerror }).readAsDataURL(file));
  return { type: "document", source: { type: "url", value: reader.result }, metadata: { filename: file.name } };
}
