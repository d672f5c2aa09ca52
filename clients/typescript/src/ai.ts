/** Memory for the Vercel AI SDK: middleware that runs the loop, and tools for the model. */

import { jsonSchema, type LanguageModelMiddleware, tool, type ToolSet } from "ai";
import { body } from "./http.js";
import type { Schemas, Thread, User } from "./index.js";
import { fromWindow, type Message, replyTurns, type Said, toTurns } from "./messages.js";

export interface MiddlewareOptions extends Pick<Schemas["WindowRequest"], "budget" | "recall" | "kinds"> {
  /** Whether to make facts after each answer. */
  promote?: boolean;
  /** Told when storing or promoting fails after the model has answered. The answer still arrives. */
  onError?: (error: unknown) => void;
}

/** Stores each question and answer in `thread`, and sends its window in place of the history. */
export function memoryMiddleware(thread: Thread, options: MiddlewareOptions = {}): LanguageModelMiddleware {
  const { promote = true, onError = console.error, ...size } = options;
  const request = { budget: 8000, recall: 1000, ...size, format: "openai" as const };
  // The SDK retries a failed model call with the same messages, and those must be stored once.
  const attempts = new WeakMap<Message, { turns: Schemas["Turn"][]; key: string }>();
  let revisionWhenAsked: number | null | undefined;

  async function unstored(spoken: Message[]) {
    const fresh = spoken.findLastIndex(({ role }) => role === "assistant") + 1;
    const joinsLate = fresh > 0 && !(await thread.last(1)).length;
    return spoken.slice(joinsLate ? 0 : fresh).flatMap(toTurns);
  }

  async function keep(parts: Said[]) {
    try {
      const [reply] = replyTurns(parts);
      if (reply) await thread.add(reply);
      if (promote && !reply?.tool_calls) await thread.promote();
    } catch (error) {
      onError(error);
    }
  }

  return {
    specificationVersion: "v3",

    async transformParams({ params }) {
      const system = params.prompt.filter(({ role }) => role === "system");
      const spoken = params.prompt.filter(({ role }) => role !== "system");
      const [newest, question] = [spoken.at(-1), spoken.findLast((m) => m.role === "user")];
      if (!newest || !question) return params;

      const attempt = attempts.get(newest) ?? { turns: await unstored(spoken), key: crypto.randomUUID() };
      attempts.set(newest, attempt);
      const { window, revision } = await thread.turn(attempt.turns, request, attempt.key);
      if (newest === question || revisionWhenAsked === undefined) revisionWhenAsked = revision;

      const messages = fromWindow(window.formatted ?? []);
      const asked = messages.findLast((m) => m.role === "user");
      asked?.content.push(...question.content.filter((part) => part.type === "file"));
      // The steps since the question go as the SDK has them, with the reasoning that providers
      // want back, unless something has been forgotten meanwhile.
      if (asked && revision === revisionWhenAsked) {
        messages.splice(messages.indexOf(asked) + 1, Infinity, ...spoken.slice(spoken.indexOf(question) + 1));
      }
      return { ...params, prompt: [...system, ...messages] };
    },

    async wrapGenerate({ doGenerate }) {
      const result = await doGenerate();
      await keep(result.content);
      return result;
    },

    async wrapStream({ doStream }) {
      const { stream, ...rest } = await doStream();
      const answer = { type: "text", text: "" };
      const calls: Said[] = [];
      let stored: Promise<void> | undefined;
      const store = () => (stored ??= keep([answer, ...calls]));
      const copying = new TransformStream({
        async transform(part, controller) {
          if (part.type === "text-delta") answer.text += part.delta;
          if (part.type === "tool-call") calls.push(part);
          if (part.type === "finish") await store();
          controller.enqueue(part);
        },
        flush: store,
      });
      return { ...rest, stream: stream.pipeThrough(copying) };
    },
  };
}

export interface ToolOptions {
  /** Marks what the tools write. */
  source?: string;
  /** Told what changed, in words for the person. Do not store them: they may quote what was erased. */
  onNotice?: (notice: string) => void;
}

/** The server's memory tools, bound to a user that the model cannot change. */
export async function memoryTools(user: User, { source, onNotice }: ToolOptions = {}): Promise<ToolSet> {
  const tools: ToolSet = {};
  for (const { name, description, schema } of await body(user.api.GET("/v1/tools"))) {
    tools[name] = tool({
      description,
      inputSchema: jsonSchema<Record<string, unknown>>(schema),
      async execute(given, { abortSignal: signal }) {
        const call = { body: { name, arguments: given, source }, signal };
        const { text, is_error, notice } = await body(user.api.POST("/v1/tools/call", call));
        if (is_error) throw new Error(text);
        if (notice) onNotice?.(notice);
        return text;
      },
    });
  }
  return tools;
}
