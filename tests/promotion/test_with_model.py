import json

import pytest
from standin import Reply, StandIn, by_rule
from standin.turns import exchange

from wellkept import InvalidInput, ModelError, OpenAIModel

pytestmark = pytest.mark.remote


def deciding(*decisions):
    return Reply(json.dumps({"decisions": decisions}))


def test_facts_are_added_then_replaced_and_outlive_their_thread(keeper, standin):
    thread = keeper.thread("t")
    said = thread.add("user", "I live in Lisbon.")
    promotion = thread.promote()
    [added] = promotion.changes
    assert (added.action, added.sources) == ("add", (said.id,))
    assert promotion.usage.input_tokens > 0
    assert (thread.promote().changes, len(standin.requests)) == ((), 1)
    thread.add("user", "I moved to Porto.")
    assert thread.close().changes[0].replaced == added.fact.id
    assert thread.info().archived
    thread.delete()
    assert [fact.text for fact in keeper.facts()] == ["Lives in Porto"]


def test_a_retirement_with_its_reason(person, standin):
    fact = person.remember("Owns a bike")
    said = person.thread("t").add("user", "The bike is gone, it was stolen")
    standin.queue.append(
        deciding({"action": "retire", "fact": fact.id, "sources": [said.id], "reason": "x"})
    )
    [change] = person.thread("t").promote().changes
    assert (change.action, change.reason, person.facts()) == ("retire", "x", [])
    assert person.get(fact.id).reason == "x"


def test_the_model_reads_only_what_was_said(person, standin):
    person.remember("Plays oboe")
    key = "-----BEGIN RSA PRIVATE KEY-----\nMIIEowIBAAKCAQEAquince\n-----END RSA PRIVATE KEY-----"
    thread = person.thread("t")
    thread.add("system", "quince prompt")
    assert (thread.promote().changes, standin.requests) == ((), [])
    thread.add("user", f"{person.context().text}\n\nping ok {key}")
    thread.add("assistant", [{"type": "thinking", "thinking": "quince", "signature": "s"}])
    thread.extend(exchange("openai", ("c", "look", {"for": "quince"}, "quince")))
    thread.add("user", "thanks!")
    assert thread.promote().changes == ()
    [request] = standin.requests
    assert "quince" not in request.text
    assert "oboe" not in str(request.records("New messages:"))


def test_dates_and_language_are_those_of_the_message(person, standin):
    said = person.thread("t").add("user", "Ich spiele Cello, seit gestern", at="2024-03-01T10:00")
    text = "Spielt seit 2024-02-29 Cello"
    standin.queue.append(deciding({"action": "add", "text": text, "sources": [said.id]}))
    [fact] = person.thread("t").promote().facts
    assert (fact.text, fact.at) == (text, said.at)
    assert standin.requests[0].records("New messages:")[0]["date"] == "2024-03-01 Friday"
    assert "2026" not in standin.requests[0].text


@pytest.mark.parametrize(
    "failure", [[Reply('{"decisions": [{"act')], [Reply("{}", stop="max_tokens")], [500] * 3]
)
def test_a_failure_is_raised_and_the_turns_are_read_again(person, standin, failure):
    thread = person.thread("t")
    thread.add("user", "I am allergic to kiwi")
    standin.queue += failure
    with pytest.raises(ModelError):
        thread.close()
    assert not thread.info().archived
    assert [fact.text for fact in thread.promote().facts] == ["Allergic to kiwi"]


def test_code_checks_every_id_that_the_model_names(open_memory, path, standin):
    memory = open_memory(path, model="anthropic:x")
    theirs, user = memory.user("b").remember("Owns a canoe"), memory.user("a")
    newer = user.remember("Owns a kayak")
    said = user.thread("t").add("user", "I have a boat", at="2020-01-01").id
    reply = user.thread("t").add("assistant", "You must love sailing").id
    bad = [
        {"action": "add", "text": "Loves sailing", "sources": [reply]},
        {"action": "add", "text": "Invented", "sources": [said, 999]},
        {"action": "add", "text": "Uncited", "sources": []},
        {"action": "add", "sources": [said]},
        {"action": "add", "text": "The password is [secret]", "sources": [said]},
        {"action": "retire", "fact": theirs.id, "sources": [said]},
        {"action": "replace", "fact": newer.id, "text": "Old news", "sources": [said]},
    ]
    standin.queue.append(deciding(*bad, {"action": "add", "text": "Has a boat", "sources": [said]}))
    promotion = user.thread("t").promote()
    assert (len(promotion.rejected), len(promotion.changes)) == (len(bad), 1)
    assert [fact.text for fact in user.facts()] == ["Owns a kayak", "Has a boat"]
    assert memory.user("b").facts() == [theirs]


def test_writes_and_a_second_promotion_go_through_during_the_call(keeper, standin):
    thread = keeper.thread("t")
    thread.add("user", "I am allergic to kiwi")

    def meanwhile(request):
        standin.answer = by_rule
        thread.promote()
        return by_rule(request)

    standin.answer = meanwhile
    assert thread.promote().changes == ()
    assert len(keeper.facts()) == 1


def test_any_object_with_complete_is_a_model(open_memory, path):
    class Own:
        def complete(self, system, prompt, schema):
            if schema is None:
                raise TimeoutError("too slow")
            answer = deciding({"action": "add", "text": "Rows", "sources": [said.id]})
            return f"```json\n{answer.text}\n```\nHope that helps!"

    thread = open_memory(path, model=Own()).user("a").thread("t")
    said = thread.add("user", "I row")
    assert thread.promote().facts[0].text == "Rows"
    thread.add("user", "And?")
    assert "too slow" in thread.window(budget=1).error


def test_a_misnamed_model_is_explained(open_memory, path):
    for bad in ("claude", "anthropic:", object()):
        with pytest.raises(InvalidInput, match="anthropic:ID"):
            open_memory(path, model=bad)


def test_an_outcome_goes_to_the_log(keeper, standin):
    thread = keeper.thread("t")
    asked = thread.add("user", "Deploy the billing service", at="2026-03-02T09:00")
    reply = thread.add("assistant", "It failed: the disk is full.", at="2026-03-02T09:05")
    outcome = {"action": "log", "text": "The billing deploy failed on a full disk"}
    standin.queue.append(
        deciding(outcome | {"sources": [asked.id, reply.id]}, outcome | {"sources": [reply.id]})
    )
    promotion = thread.promote()
    [entry] = promotion.logged
    assert (entry.text, entry.at, entry.source) == (outcome["text"], reply.at, "promotion")
    assert (promotion.changes, len(promotion.rejected), keeper.logs()) == ((), 1, [entry])
    assert entry.id in keeper.forget(asked.id, reply.id).ids


def test_a_replacement_says_why_and_may_have_a_last_day(keeper, standin):
    old = keeper.remember("Works in Leeds", key="office")
    said = keeper.thread("t").add("user", "The office flooded, so I work in York until August")
    new = {"action": "replace", "fact": old.id, "text": "Works in York", "sources": [said.id]}
    standin.queue.append(
        deciding(new | {"until": "soon"}, new | {"until": "2026-07-31", "reason": "A flood"})
    )
    promotion = keeper.thread("t").promote()
    assert (len(promotion.rejected), str(promotion.facts[0].until.date())) == (1, "2026-07-31")
    assert [(fact.text, fact.status, fact.reason) for fact in keeper.history(old.id)] == [
        ("Works in Leeds", "past", "A flood"),
        ("Works in York", "current", None),
        ("Works in Leeds", "upcoming", None),
    ]


def test_every_request_fits_a_small_context(open_memory, path):
    with StandIn(context=2048) as server:
        url = server.env["OPENAI_BASE_URL"]
        model = OpenAIModel("small", base_url=url, context_tokens=2048)
        user = open_memory(path, model=model).user("a")
        user.remember_many({"text": f"Has a ferry ticket, number {n}, " * 20} for n in range(12))
        thread = user.thread("t")
        for text in ("I live in Lisbon. " + 'The "ferry"\n' * 1200, "The ferry is late. " * 400):
            thread.extend({"role": role, "content": text} for role in ("user", "assistant"))
        thread.add("user", "I am allergic to kiwi")
        promoted = [fact.text for fact in thread.promote().facts]
        window = thread.window(budget=1000)
    assert (promoted, window.error) == (["Lives in Lisbon", "Allergic to kiwi"], None)
    assert "Lisbon" in window.summary
    assert server.overflows == []


def test_a_context_that_cannot_hold_the_instructions_is_named(open_memory, path, standin):
    model = OpenAIModel("tiny", context_tokens=1024)
    thread = open_memory(path, model=model).user("a").thread("t")
    thread.add("user", "I am allergic to kiwi")
    with pytest.raises(ModelError, match="1,024 tokens is too small"):
        thread.promote()
