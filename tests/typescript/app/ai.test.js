import assert from "node:assert/strict";
import { createServer } from "node:http";
import { test } from "node:test";
import { createOpenAICompatible } from "@ai-sdk/openai-compatible";
import { generateText, stepCountIs, streamText, wrapLanguageModel } from "ai";
import { Memory } from "wellkept";
import { memoryMiddleware, memoryTools } from "wellkept/ai";

const memory = new Memory({ url: process.env.WELLKEPT_URL, apiKey: process.env.WELLKEPT_API_KEY });

/** A model with memory, and the bodies of the requests that it sends. The first `failures` fail. */
function remembering(thread, failures = 0) {
  const sent = [];
  const provider = createOpenAICompatible({
    name: "stand-in",
    baseURL: process.env.OPENAI_BASE_URL,
    async fetch(url, request) {
      sent.push(request.body);
      if (failures-- > 0) return new Response("{}", { status: 500, headers: { "retry-after-ms": "1" } });
      return fetch(url, request);
    },
  });
  const middleware = memoryMiddleware(thread, { onError: assert.ifError });
  return { model: wrapLanguageModel({ model: provider("any"), middleware }), sent };
}

const said = async (thread) => (await thread.last(20)).map(({ role, text }) => `${role}: ${text}`);

for (const [name, run] of Object.entries({ generateText, streamText })) {
  const ask = async (options) => (await run(options)).text;

  test(`${name}: what was said in one thread reaches the model in the next`, async () => {
    const user = memory.user(`zoë ${name}`);
    const monday = user.thread("monday");
    await ask({ model: remembering(monday).model, prompt: "I'm allergic to peanuts." });
    assert.deepEqual(await said(monday), ["user: I'm allergic to peanuts.", "assistant: Understood."]);

    const { model, sent } = remembering(user.thread("friday"));
    await ask({ model, system: "Be brief.", prompt: "Write a haiku about trains." });
    await ask({ model, system: "Be brief.", prompt: "Another." });
    const [first, second] = sent.map((body) => JSON.parse(body).messages);
    assert.deepEqual(first[0], { role: "system", content: "Be brief." });
    assert.match(JSON.stringify(first[1]), /peanuts.*haiku/);
    assert.deepEqual(second.slice(0, 2), first, "each request begins with the one before");
  });

  test(`${name}: the model remembers and forgets with its tools`, async () => {
    const user = memory.user(`tools ${name}`);
    const notices = [];
    const tools = await memoryTools(user, { onNotice: (notice) => notices.push(notice) });
    const [one, two] = [remembering(user.thread("one")), remembering(user.thread("two"))];
    const options = { tools, stopWhen: stepCountIs(3) };
    assert.equal(await ask({ ...options, model: one.model, prompt: "Remember: I play the oboe" }), "Done.");
    assert.deepEqual(notices, ["Remembered: I play the oboe"]);
    const roles = (await user.thread("one").last(9)).map(({ role }) => role);
    assert.deepEqual(roles, ["user", "assistant", "tool", "assistant"]);

    await ask({ ...options, model: two.model, prompt: "Forget that I play" });
    await ask({ ...options, model: two.model, prompt: "Thanks." });
    assert.deepEqual(two.sent.map((body) => body.includes("oboe")), [true, false, false]);
  });
}

test("an application's own history is stored once, also when the model call is retried", async () => {
  const thread = memory.user("history").thread("chat");
  const { model, sent } = remembering(thread, 1);
  const messages = [
    { role: "user", content: "One" },
    { role: "assistant", content: "Two" },
    { role: "user", content: "Three" },
  ];
  const { text } = await generateText({ model, messages });
  messages.push({ role: "assistant", content: text }, { role: "user", content: "Four" });
  await generateText({ model, messages });
  const all = [...messages, { role: "assistant", content: text }];
  assert.deepEqual(await said(thread), all.map(({ role, content }) => `${role}: ${content}`));
  assert.equal(sent.length, 3);
});

test("a picture goes to the model with its question", async () => {
  const { model, sent } = remembering(memory.user("pictures").thread("chat"));
  const picture = { type: "file", mediaType: "image/png", data: "iVBORw0KGgo=" };
  await generateText({ model, messages: [{ role: "user", content: [{ type: "text", text: "What is it?" }, picture] }] });
  assert.match(sent[0], /What is it\?.*iVBORw0KGgo=/);
});

const usage = { inputTokens: { total: 1 }, outputTokens: { total: 1 } };
const finish = { type: "finish", finishReason: { unified: "stop" }, usage };
const text = (delta) => [{ type: "text-start", id: "1" }, { type: "text-delta", id: "1", delta }];
const whole = (delta) => [...text(delta), { type: "text-end", id: "1" }, finish];
const broken = [...text("Half an"), { type: "error", error: new Error("Overloaded") }, finish];

/** A model with memory that streams each of `answers` in turn, and the prompts that it is sent. */
function scripted(thread, ...answers) {
  const prompts = [];
  const model = {
    specificationVersion: "v3",
    provider: "scripted",
    modelId: "any",
    supportedUrls: {},
    async doStream({ prompt }) {
      prompts.push(prompt);
      return { stream: ReadableStream.from(answers.shift()) };
    },
  };
  const middleware = memoryMiddleware(thread, { onError: assert.ifError });
  return { model: wrapLanguageModel({ model, middleware }), prompts };
}

const stream = (options) => streamText({ onError() {}, ...options }).consumeStream();

test("an answer that was cut off is not stored, and its question is stored once", async () => {
  const thread = memory.user("cut off").thread("chat");
  for (const answer of [broken, text("Half an")]) {
    await stream({ model: scripted(thread, answer).model, prompt: "Why?" });
    assert.deepEqual(await said(thread), ["user: Why?"]);
  }
  const { model } = scripted(thread, whole("Because."), whole("Still."));
  await stream({ model, prompt: "Why?" });
  await stream({ model, prompt: "Why?" });
  assert.deepEqual(await said(thread), ["user: Why?", "assistant: Because.", "user: Why?", "assistant: Still."]);
});

test("streamRetries stores the question once", async () => {
  const thread = memory.user("retries").thread("chat");
  const { model, prompts } = scripted(thread, broken, whole("Because."));
  await stream({ model, prompt: "Why?", streamRetries: 1 });
  const answers = prompts.length > 1 ? ["assistant: Because."] : []; // ai 6 has no such option
  assert.deepEqual(await said(thread), ["user: Why?", ...answers]);
  assert.deepEqual(prompts.at(-1), prompts[0]);
});

test("a user's providerOptions reach the model", async () => {
  const { model, prompts } = scripted(memory.user("options").thread("chat"), whole("Four"));
  const mark = (ttl) => ({ anthropic: { cacheControl: { type: "ephemeral", ttl } } });
  const messages = [
    { role: "user", content: "One", providerOptions: mark("1h") },
    { role: "assistant", content: "Two" },
    { role: "user", content: [{ type: "text", text: "Three", providerOptions: mark("5m") }], providerOptions: mark("2h") },
  ];
  await stream({ model, messages });
  const [first, , last] = prompts[0];
  const marks = [first, last.content[0], last].map(({ providerOptions }) => providerOptions);
  assert.deepEqual(marks, [mark("1h"), mark("5m"), mark("2h")]);
});

test("a prompt may end with the start of the answer, or with one to go on from", async () => {
  const thread = memory.user("prefill").thread("chat");
  const { model, prompts } = scripted(thread, whole("Hi."), whole(" red."), whole("Or blue."));
  await stream({ model, prompt: "Hello" });
  const question = { role: "user", content: "Which colour?" };
  await stream({ model, messages: [question, { role: "assistant", content: "It is" }] });
  assert.deepEqual(prompts[1].slice(2).map(({ content }) => content[0].text), ["Which colour?", "It is"]);
  await stream({ model, messages: [question, { role: "assistant", content: "It is red." }] });
  const stored = ["user: Which colour?", "assistant: It is red.", "assistant: Or blue."];
  assert.deepEqual((await said(thread)).slice(2), stored);
});

for (const [name, answer] of Object.entries({
  hangs() {},
  "asks for patience": (_, response) => response.writeHead(503, { "Retry-After": "25" }).end(),
})) {
  test(`abortSignal and timeout end the wait for a server that ${name}`, { timeout: 20_000 }, async (t) => {
    const server = createServer(answer);
    await new Promise((listening) => server.listen(0, "127.0.0.1", listening));
    t.after(() => server.close().closeAllConnections());
    const slow = new Memory({ url: `http://127.0.0.1:${server.address().port}`, apiKey: "wk_1" });
    const { model } = remembering(slow.user("ana").thread("chat"));
    for (const limit of [{ timeout: 100 }, { abortSignal: AbortSignal.timeout(300) }]) {
      await assert.rejects(generateText({ model, prompt: "Hello", ...limit }), { name: "TimeoutError" });
    }
  });
}
