/** The AI SDK's messages, to and from the OpenAI chat form in which a thread stores them. */

import type { LanguageModelMiddleware } from "ai";
import type { Schemas } from "./index.js";

type Transform = NonNullable<LanguageModelMiddleware["transformParams"]>;
export type Params = Parameters<Transform>[0]["params"];
export type Message = Params["prompt"][number];
type Part = Exclude<Message["content"], string>[number];
type Output = Extract<Part, { type: "tool-result" }>["output"];

/** A part of a message, or of a model's answer, in which a call's `input` is JSON text. */
export interface Said {
  type: string;
  text?: string;
  toolCallId?: string;
  toolName?: string;
  input?: unknown;
  providerExecuted?: boolean;
}

interface Stored {
  role: "system" | "user" | "assistant" | "tool";
  content: string | { text?: string }[] | null;
  tool_calls?: { id: string; function: { name: string; arguments: string } }[];
  tool_call_id?: string;
}

/** What is kept of a message: text, tool calls and their results. */
export function toTurns(message: Message): Schemas["Turn"][] {
  switch (message.role) {
    case "system":
      return [];
    case "user":
      return [{ role: "user", content: textOf(message.content) || "(a file)" }];
    case "assistant":
      return replyTurns(message.content);
    case "tool":
      return message.content
        .filter((part) => part.type === "tool-result")
        .map((part) => ({ role: "tool", tool_call_id: part.toolCallId, content: shown(part.output) }));
  }
}

export function replyTurns(parts: Said[]): Schemas["Turn"][] {
  const calls = parts
    .filter((part) => part.type === "tool-call" && !part.providerExecuted)
    .map(({ toolCallId: id, toolName: name, input }) => {
      const given = typeof input === "string" ? input || "{}" : JSON.stringify(input);
      return { id, type: "function", function: { name, arguments: given } };
    });
  const content = textOf(parts);
  if (calls.length) return [{ role: "assistant", content, tool_calls: calls }];
  return content.trim() ? [{ role: "assistant", content }] : [];
}

/** An answer together with the start that the prompt gave it, as one text. */
export function continued(start: Said[], parts: Said[]): Said[] {
  const text = textOf(start) + textOf(parts);
  return [{ type: "text", text }, ...parts.filter(({ type }) => type !== "text")];
}

/** How many of the first `turns` a thread already ends with. */
export function overlap(newest: Schemas["Message"][], turns: Schemas["Turn"][]): number {
  const same = (stored: Schemas["Message"], turn: Schemas["Turn"]) =>
    stored.role === turn.role &&
    (turn.tool_call_id ? stored.tool_call_id === turn.tool_call_id : stored.content === turn.content);
  let count = Math.min(newest.length, turns.length);
  while (count && !newest.slice(-count).every((stored, at) => same(stored, turns[at]!))) count--;
  return count;
}

/** Put the `providerOptions` of the user's messages, such as cache marks, on their copies in a window. */
export function carryOptions(spoken: Message[], window: Message[]): void {
  const copies = window.filter((message) => message.role === "user");
  for (const message of spoken.filter((each) => each.role === "user").reverse()) {
    const at = copies.findLastIndex(({ content }) => textOf(content).endsWith(textOf(message.content)));
    // The question may have been cut to fit, and is the last all the same.
    const isQuestion = message === spoken.findLast(({ role }) => role === "user");
    const [copy] = isQuestion ? copies.splice(-1) : at < 0 ? [] : copies.splice(at);
    const [text] = copy?.content ?? [];
    if (copy && message.providerOptions) copy.providerOptions = message.providerOptions;
    for (const { type, providerOptions } of message.content) {
      if (text && type === "text" && providerOptions) {
        text.providerOptions = { ...text.providerOptions, ...providerOptions };
      }
    }
  }
}

export function fromWindow(formatted: unknown[]): Message[] {
  const tools = new Map<string, string>();
  return (formatted as Stored[]).map(({ role, content, tool_calls = [], tool_call_id = "" }): Message => {
    const text = Array.isArray(content) ? content.flatMap((part) => part.text ?? []).join("\n\n") : (content ?? "");
    const parts = text ? [{ type: "text" as const, text }] : [];
    if (role === "system") return { role, content: text };
    if (role === "user") return { role, content: parts };
    if (role === "tool") {
      const call = { toolCallId: tool_call_id, toolName: tools.get(tool_call_id) ?? "" };
      return { role, content: [{ type: "tool-result", ...call, output: { type: "text", value: text } }] };
    }
    const calls = tool_calls.map(({ id, function: { name, arguments: given } }) => {
      tools.set(id, name);
      return { type: "tool-call" as const, toolCallId: id, toolName: name, input: parsed(given) };
    });
    return { role, content: [...parts, ...calls] };
  });
}

function textOf(parts: Said[]): string {
  return parts.flatMap((part) => (part.type === "text" && part.text) || []).join("\n\n");
}

function shown(output: Output): string {
  if (output.type === "execution-denied") return output.reason ?? "The call was denied.";
  if (output.type === "content") return textOf(output.value);
  return typeof output.value === "string" ? output.value : JSON.stringify(output.value);
}

function parsed(json: string): unknown {
  try {
    return JSON.parse(json);
  } catch {
    return {}; // the model wrote it badly, and the call's result has told it so
  }
}
