import assert from "node:assert/strict";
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
