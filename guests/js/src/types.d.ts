import type { Exchange } from "./exchange.js";
import type { Reply } from "./reply.js";

/** The default export of a project. Yield a `Reply` to have the host pass it on. A returned value is a last yield. */
export type Pipeline = (exchange: Exchange) => AsyncGenerator<Chunk | Reply, unknown>;

/** What a project exports as `tool`, so that agents can call it. `parameters` is a JSON Schema for `exchange.json`. */
export interface ToolDescription {
  description: string;
  parameters: object;
}

export interface Tool extends ToolDescription {
  name: string;
}

/** A file whose bytes stay in the host: see `files`. Yield it to hand it to the next step. */
export interface Media {
  type: "media";
  id: number;
  mediaType: string;
  name?: string;
  size: number;
}

/** One that gets no result in this run is left for the front end. `arguments` is text, as the model wrote it. */
export interface ToolCall {
  type: "tool-call";
  id: string;
  name: string;
  arguments: string;
  providerData?: string;
}

export interface ToolResult {
  type: "tool-result";
  callId: string;
  content: string;
  isError?: boolean;
}

/** A question that ends the run. The answer comes with the next one, in the property `helix.resume`. */
export interface Interrupt {
  type: "interrupt";
  id: string;
  reason: string;
  message?: string;
  toolCallId?: string;
  responseSchema?: object;
  expiresAt?: string;
}

export interface Json {
  type: "json";
  value: unknown;
}

/** A string is a piece of the answer. */
export type Chunk =
  | string
  | Json
  | Media
  | ToolCall
  | ToolResult
  | Interrupt
  | { type: "reasoning"; text: string }
  | { type: "state" | "state-patch" | "surface" | "a2ui"; value: unknown }
  | { type: "step-started" | "step-finished"; name: string }
  | { type: "set-header"; name: string; value: string }
  | { type: "set-property" | "custom"; name: string; value: unknown };

export type Body = string | Json | (string | Media)[];

export type Message =
  | { type: "system"; text: string }
  | { type: "user"; parts: (string | Media)[] }
  | { type: "assistant"; text: string; toolCalls?: ToolCall[] }
  | ToolResult;

export interface ChatRequest {
  /** A last user message. With one, the conversation is left out unless `withTranscript` asks for it. */
  prompt?: string;
  system?: string;
  /** `provider/model`, in place of the pipeline's own `model:`. */
  model?: string;
  /** These follow the conversation. */
  messages?: Message[];
  withTranscript?: boolean;
  tools?: Tool[];
  /** Drops the oldest turns until the request is estimated to fit. */
  contextTokens?: number;
  maxTokens?: number;
  temperature?: number;
}

/** All that the model said in one reply. */
export interface Turn {
  text: string;
  toolCalls: ToolCall[];
  stopReason: "finished" | "length" | "tool-calls" | "filtered";
  inputTokens: number;
  outputTokens: number;
}

/** A value in the shape of `pipeline.wit`, or parsed JSON. */
export type Untyped = ReturnType<typeof JSON.parse>;
