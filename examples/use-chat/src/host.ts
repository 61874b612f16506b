// The calls that `useChat` does not make for itself.
import type { FileUIPart, UIMessage } from "ai";

export const HOST: string = import.meta.env.VITE_HELIX_URL ?? "http://127.0.0.1:4100";

export interface Thread {
  messages: UIMessage[];
  /** An answer is being written, which `resumeStream` gives. */
  running: boolean;
}

async function call<Reply>(path: string, init?: RequestInit): Promise<Reply> {
  const response = await fetch(`${HOST}/${path}`, init);
  const reply = await response.json();
  if (!response.ok) throw new Error(reply.message);
  return reply;
}

export function loadThread(id: string): Promise<Thread> {
  return call(`${id}/messages`);
}

/** To the host, `useChat`'s own stop looks like a reload. */
export async function stopAnswer(id: string): Promise<void> {
  await call(`${id}/stop`, { method: "POST" });
}

/** Sends a file once. Messages then hold only its reference. */
export async function upload(file: File): Promise<FileUIPart> {
  const { url } = await call<{ url: string }>("uploads", { method: "POST", body: file });
  return { type: "file", url, mediaType: file.type, filename: file.name };
}
