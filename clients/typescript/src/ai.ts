/** Memory for the Vercel AI SDK: middleware that runs the loop, and tools for the model. */

import { jsonSchema, type LanguageModelMiddleware, tool, type ToolSet } from "ai";
import { body } from "./http.js";
import type { Schemas, Thread, User } from "./index.js";
import type { Message, Params, Said } from "./messages.js";
import { carryOptions, continued, fromWindow, overlap, replyTurns, toTurns } from "./messages.js";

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
  // For a call that ends with the start of an answer, that start, unless the thread has it.
  const prefills = new WeakMap<Params, Said[]>();
  let revisionWhenAsked: number | null | undefined;

  async function keep(params: Params, parts: Said[]) {
    const open = thread.withSignal(params.abortSignal);
    try {
      const [reply] = replyTurns(continued(prefills.get(params) ?? [], parts));
      if (reply) await open.add(reply);
      if (promote && !reply?.tool_calls) await open.promote();
    } catch (error) {
      onError(error);
    }
  }

  return {
    specificationVersion: "v3",

    async transformParams({ params }) {
      const system = params.prompt.filter(({ role }) => role === "system");
      const spoken = params.prompt.filter(({ role }) => role !== "system");
      const question = spoken.findLast((m) => m.role === "user");
      if (!question) return params;

      const open = thread.withSignal(params.abortSignal);
      const steps = spoken.slice(spoken.indexOf(question) + 1);
      const { turns, prefill } = await unstored(open, spoken);
      const { window, revision } = await open.turn(turns, request);
      const isNew = !steps.some(({ role }) => role === "tool");
      if (isNew || revisionWhenAsked === undefined) revisionWhenAsked = revision;

      const messages = fromWindow(window.formatted ?? []);
      const asked = messages.findLast((m) => m.role === "user");
      carryOptions(spoken, messages);
      asked?.content.push(...question.content.filter((part) => part.type === "file"));
      // The steps since the question go as the SDK has them, with the reasoning that providers
      // want back, unless something has been forgotten meanwhile.
      if (asked && revision === revisionWhenAsked) {
        messages.splice(messages.indexOf(asked) + 1, Infinity, ...steps);
      } else {
        messages.push(...prefill);
      }
      const transformed = { ...params, prompt: [...system, ...messages] };
      prefills.set(transformed, prefill.flatMap((m) => (m.role === "assistant" ? m.content : [])));
      return transformed;
    },

    async wrapGenerate({ doGenerate, params }) {
      const result = await doGenerate();
      if (result.finishReason.unified !== "error") await keep(params, result.content);
      return result;
    },

    async wrapStream({ doStream, params }) {
      const { stream, ...rest } = await doStream();
      const answer = { type: "text", text: "" };
      const calls: Said[] = [];
      let failed = false;
      const copying = new TransformStream({
        async transform(part, controller) {
          if (part.type === "text-delta") answer.text += part.delta;
          if (part.type === "tool-call") calls.push(part);
          // A stream that has failed may still finish, with its answer cut off.
          failed ||= part.type === "error" || part.finishReason?.unified === "error";
          if (part.type === "finish" && !failed) await keep(params, [answer, ...calls]);
          controller.enqueue(part);
        },
      });
      return { ...rest, stream: stream.pipeThrough(copying) };
    },
  };
}

/**
 * What the thread lacks of a prompt: the turns to store, and the start of an answer at its end.
 *
 * The thread itself is asked, since nothing else tells a retry from a new call.
 */
async function unstored(thread: Thread, spoken: Message[]) {
  const end = spoken.findLastIndex(({ role }) => role !== "assistant") + 1;
  const [said, prefill] = [spoken.slice(0, end), spoken.slice(end)];
  const fresh = said.slice(said.findLastIndex(({ role }) => role === "assistant") + 1).flatMap(toTurns);
  const all = [...fresh, ...prefill.flatMap(toTurns)];
  const newest = await thread.last(Math.max(all.length, 1));
  if (!newest.length) return { turns: said.flatMap(toTurns), prefill };
  const stored = overlap(newest, all);
  return { turns: fresh.slice(stored), prefill: stored === all.length ? [] : prefill };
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
