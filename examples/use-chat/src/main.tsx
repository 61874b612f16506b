import { createRoot } from "react-dom/client";
import { Chat } from "./Chat";
import { loadThread } from "./host";
import "./style.css";

// The same id after a reload is what brings the chat back.
const id: string = (localStorage.thread ??= crypto.randomUUID());

const root = createRoot(document.body.appendChild(document.createElement("main")));
loadThread(id).then(
  (thread) => root.render(<Chat id={id} thread={thread} />),
  (error: Error) => root.render(<p role="alert">Could not load the chat: {error.message}</p>),
);
