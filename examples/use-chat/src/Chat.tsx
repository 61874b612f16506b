import { useChat } from "@ai-sdk/react";
import { DefaultChatTransport, getToolName, isToolUIPart, type UIMessage } from "ai";
import { useEffect, useState } from "react";
import { HOST, loadThread, stopAnswer, upload, type Thread } from "./host";

const transport = new DefaultChatTransport({ api: HOST });

function startNewChat(): void {
  localStorage.removeItem("thread");
  location.reload();
}

export function Chat({ id, thread }: { id: string; thread: Thread }) {
  const [error, setError] = useState<Error>();
  const { messages, setMessages, sendMessage, regenerate, resumeStream, stop, status } = useChat({
    id,
    transport,
    messages: thread.messages,
    onError: setError,
  });
  const isBusy = status === "submitted" || status === "streaming";

  useEffect(() => {
    async function rejoin(): Promise<void> {
      await resumeStream();
      // The answer may have ended between loading the thread and resuming it.
      const latest = await loadThread(id);
      if (!latest.running) setMessages((shown) => (shown.length < latest.messages.length ? latest.messages : shown));
    }
    if (thread.running) rejoin().catch(setError);
  }, [id, thread, resumeStream, setMessages]);

  async function send(form: HTMLFormElement): Promise<void> {
    const fields = new FormData(form);
    const text = String(fields.get("text"));
    const chosen = fields.getAll("files").filter((file): file is File => file instanceof File && file.name !== "");
    if (isBusy || (!text.trim() && chosen.length === 0)) return;
    setError(undefined);
    const files = await Promise.all(chosen.map(upload));
    form.reset();
    await sendMessage({ text, files });
  }

  function retry(): void {
    setError(undefined);
    void regenerate();
  }

  return (
    <>
      <header>
        <h1>Helix with useChat</h1>
        <button onClick={startNewChat}>New chat</button>
      </header>
      <section role="log">
        <div>
          {messages.map((message) => (
            <article key={message.id} className={message.role}>
              {message.parts.map((part, index) => (
                <Part key={index} part={part} />
              ))}
            </article>
          ))}
        </div>
      </section>
      {error && <p role="alert">{error.message}</p>}
      <form
        onSubmit={(event) => {
          event.preventDefault();
          send(event.currentTarget).catch(setError);
        }}
      >
        <input name="text" aria-label="Message" placeholder="Type a message" autoComplete="off" autoFocus />
        <input name="files" aria-label="Files" type="file" multiple />
        <button disabled={isBusy}>Send</button>
        <button type="button" disabled={!isBusy} onClick={() => stopAnswer(id).then(stop, setError)}>
          Stop
        </button>
        <button type="button" disabled={isBusy || messages.length === 0} onClick={retry}>
          Regenerate
        </button>
      </form>
    </>
  );
}

function Part({ part }: { part: UIMessage["parts"][number] }) {
  if (part.type === "text") return <p>{part.text}</p>;
  if (part.type === "reasoning") return <p className="aside">{part.text}</p>;
  if (part.type === "file") return <p className="aside">File: {part.filename}</p>;
  if (isToolUIPart(part)) return <p className="aside">Tool: {getToolName(part)}</p>;
  return null;
}
