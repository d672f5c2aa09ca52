import assert from "node:assert/strict";
import { test } from "node:test";
import { Memory, WellkeptError } from "wellkept";

const options = { url: process.env.WELLKEPT_URL, apiKey: process.env.WELLKEPT_API_KEY };
const memory = new Memory(options);
const texts = async (facts) => {
  const found = [];
  for await (const fact of facts) found.push(fact.text);
  return found;
};

test("a user whose id is not ASCII remembers, recalls and forgets", async () => {
  const user = memory.user("zoë/山田 100%");
  const fact = await user.remember("Owns a canoe", { key: "boat" });
  await user.remember("Plays oboe");
  assert.equal((await user.recall("any boats?"))[0].item.id, fact.id);
  assert.deepEqual(await texts(user.facts({ limit: 1 })), ["Owns a canoe", "Plays oboe"]);
  assert.deepEqual(await memory.user("zoe").recall("any boats?"), []);
  await user.forget(fact.id);
  assert.doesNotMatch((await user.context("any boats?")).text, /canoe/);
  assert.equal((await user.api.GET("/v1/stats")).data.facts, 1);
});

test("a read covers the shared scopes that are named", async () => {
  await memory.shared("équipe").remember("Deploys happen on Tuesdays");
  const { text } = await memory.user("ana", { shared: ["équipe"] }).context("when do we deploy?");
  assert.match(text, /shared:équipe[^]*Tuesdays/);
  await assert.rejects(memory.shared("board").log("Met"), { status: 403, code: "forbidden" });
});

test("a write whose answer is lost is done once", async () => {
  let lost = 2;
  const losing = async (request) => {
    const answer = await fetch(request);
    if (lost-- > 0) throw new TypeError("fetch failed");
    return answer;
  };
  const thread = new Memory({ ...options, fetch: losing }).user("ben").thread("a/b?c");
  await thread.add({ role: "user", content: "Hello" });
  assert.equal((await thread.last(5)).length, 1);
});

test("mistakes are errors that name the cause", async () => {
  await assert.rejects(memory.user("ana").forget(999999), (e) => e instanceof WellkeptError && e.code === "not_found");
  await assert.rejects(memory.user("ana").remember(" "), { code: "invalid_input", message: /empty/ });
  assert.throws(() => memory.user(undefined), /non-empty string/);
  assert.throws(() => memory.user("ana").thread(".."), /cannot be/);
});
