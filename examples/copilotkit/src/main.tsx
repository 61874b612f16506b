import { CopilotKit } from "@copilotkit/react-core";
import { CopilotChat, type Message } from "@copilotkit/react-core/v2";
import "@copilotkit/react-core/v2/styles.css";
import { useState } from "react";
import { createRoot } from "react-dom/client";
import "./style.css";

const HOST: string = import.meta.env.VITE_HELIX_URL ?? "http://127.0.0.1:4100";

// The same id after a reload is what brings the chat back.
const threadId: string = (localStorage.thread ??= crypto.randomUUID());

function startNewChat(): void {
  localStorage.removeItem("thread");
  location.reload();
}

/** The host has the earlier turns, so a request need not grow with the chat. */
function latestTurn(messages: Message[]): Message[] {
  const prompt = messages.findLastIndex((message) => message.role === "user");
  return messages.slice(Math.max(prompt, 0));
}

/** A small file goes inside its message, where a picture can be previewed. A large one goes ahead. */
async function upload(file: File) {
  const mimeType = file.type;
  if (file.size < 2 ** 20) {
    const bytes = new Uint8Array(await file.arrayBuffer());
    const value = btoa(Array.from(bytes, (byte) => String.fromCharCode(byte)).join(""));
    return { type: "data" as const, value, mimeType };
  }
  const response = await fetch(`${HOST}/uploads`, { method: "POST", body: file });
  const reply: { url: string; message?: string } = await response.json();
  if (!response.ok) throw new Error(reply.message);
  return { type: "url" as const, value: reply.url, mimeType };
}

function App() {
  // CopilotKit's own banner shows only on localhost.
  const [error, setError] = useState("");
  return (
    <CopilotKit
      runtimeUrl={HOST}
      threadId={threadId}
      messageFilter={latestTurn}
      a2ui={{ includeSchema: false }}
      showDevConsole={false}
      enableInspector={false}
    >
      <header>
        <h1>Helix with CopilotKit</h1>
        <button onClick={startNewChat}>New chat</button>
      </header>
      {error && (
        <p role="alert" className="error">
          {error} <button onClick={() => setError("")}>Dismiss</button>
        </p>
      )}
      <main>
        <CopilotChat
          attachments={{ enabled: true, onUpload: upload, onUploadFailed: ({ message }) => setError(message) }}
          onError={(event) => {
            if ("error" in event) setError(event.error.message);
          }}
        />
      </main>
    </CopilotKit>
  );
}

createRoot(document.body.appendChild(document.createElement("div"))).render(<App />);
