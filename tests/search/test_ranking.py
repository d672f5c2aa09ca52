from pathlib import Path

import pytest

from wellkept.search import candidates

EVERYDAY = Path(__file__).parents[2] / "benchmarks" / "everyday.txt"
ALL = ("fact", "log", "message")


class SentencesOnly:
    """The real model, without its token vectors."""

    name = "sentences-only"

    def __init__(self, model):
        self.embed = model.embed


@pytest.fixture(params=["word vectors", "sentence vectors"])
def user(request, open_memory, path, embedder):
    chosen = embedder if request.param == "word vectors" else SentencesOnly(embedder)
    return open_memory(path, embedder=chosen, timezone="Asia/Tokyo").user("u")


def texts(hits):
    return [hit.text for hit in hits]


def test_everyday_questions_are_answered_near_the_top(user):
    asked = []
    for line in EVERYDAY.read_text(encoding="utf-8").splitlines()[2:]:
        kind, text, *questions = line.split(" | ")
        write = {"fact": user.remember, "log": user.log}.get(kind)
        write(text) if write else user.thread("chat").add(kind, text)
        asked += [(question, text) for question in questions]
    found = [text in texts(user.recall(question, k=3, kinds=ALL)) for question, text in asked]
    assert sum(found) / len(found) >= 0.9
    for question in ("What is the capital of Mongolia?", "explain quantum entanglement"):
        assert user.context(question, kinds=("log", "message")).ids == ()


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("what did I work on Tuesday?", ["Tuned the cache"]),
        ("today", ["Wrote release notes"]),
        ("last week", ["Fixed the login page", "Planned the week's work"]),
        ("in March", ["Moved the servers"]),
        ("29.12.2023", ["Closed the books"]),
        ("what happened in December?", ["Closed the books"]),
    ],
)
def test_a_date_alone_gives_that_periods_log(user, query, expected):
    user.log("Closed the books", at="2023-12-29T10:00")
    user.log("Moved the servers", at="2026-03-31T23:30")
    user.log("Fixed the login page", at="2026-07-06T00:10")
    user.log("Planned the week's work", at="2026-07-12T23:50")
    user.log("Tuned the cache", at="2026-07-13T20:00Z")  # Tuesday, in Tokyo
    user.log("Wrote release notes")
    user.remember("Works as a nurse", at="2020-01-01")
    assert sorted(texts(user.recall(query))) == expected
    assert len(user.context(query, kinds=["log"]).ids) == len(expected)


def test_a_date_picks_among_similar_entries_and_hides_none(user):
    entries = [user.log("Deployed the API", at=f"2026-07-{day}") for day in (13, 14, 15)]
    hits = user.recall("what was deployed yesterday?")
    assert (hits[0].id, len(hits)) == (entries[1].id, 3)


def test_a_day_with_no_entries_adds_nothing_to_the_prompt(user):
    user.log("Worked on the parser")
    assert user.context("what did I work on yesterday?").ids == ()


@pytest.mark.parametrize(
    ("name", "holder", "lookalike"),
    [
        ("ERR_4012", "Saw err_4012 at lunch", "ERR_4013 is the error that we know about"),
        ("config.yaml", "Tidied deploy/config.yaml", "We know the config is YAML: config.yml"),
        ("2.3.1", "Shipped v2.3.1.", "What we know about 2.1.3"),
        ("PROJ-17", "Closed PROJ-17", "PROJ-170 is known to affect 17 users"),
    ],
)
def test_an_exact_identifier_comes_first(user, name, holder, lookalike):
    user.log(holder)
    user.remember(lookalike, importance=1)
    for query in (name, f"what do we know about {name}?"):
        assert user.recall(query)[0].text == holder


@pytest.mark.parametrize(
    ("query", "older", "newer"),
    [
        ("which city do they live in?", "Lives in Lisbon", "Lives in Porto"),
        ("where do they live?", "Lives in Ghent", "Moved to Turin"),
        ("does he like jogging?", "Enjoys jogging", "Can't stand jogging"),
        ("which database do we use?", "We use MySQL as our database", "We switched to PostgreSQL"),
    ],
)
def test_the_newer_of_conflicting_facts_is_higher(user, query, older, newer):
    user.remember(newer, at="2026-05-01")
    user.remember(older, at="2024-05-01")
    user.remember("Owns a canoe")
    assert texts(user.recall(query, k=2)) == [newer, older]
    assert user.recall(older)[0].text == older


def test_being_newer_does_not_beat_being_the_answer(user):
    for text in (
        "Allergic to sesame",
        "Locker 41 is mine",
        "Allergic to kiwi",
        "Locker 47 is mine",
    ):
        user.remember(text)
    assert user.recall("sesame allergy")[0].text == "Allergic to sesame"
    assert user.recall("locker 41")[0].text == "Locker 41 is mine"


def test_an_answer_is_found_by_the_question_before_it(user):
    chat, other = user.thread("chat"), user.thread("other")
    chat.add("user", "What is your favourite novel?", speaker="Ana")
    other.add("user", "I read the news on the bus.", speaker="Ben")
    answer = chat.add("user", "Middlemarch, by a mile.", speaker="Ben")
    hits = {hit.id: hit for hit in user.recall("Ben's favourite novel", k=2, kinds=ALL)}
    assert hits[answer.id].signals["reply"] > 0


def test_what_the_assistant_said_is_found(user):
    chat = user.thread("chat")
    chat.add("user", "Which library should I use for charts?")
    advice = chat.add("assistant", "Go with Altair: it is declarative and small.")
    chat.add("user", "Thanks, I will try it.")
    for query in ("which library did you recommend?", "Altair"):
        assert user.recall(query, kinds=ALL)[0].id == advice.id


def test_a_standing_instruction_reaches_a_request_for_help(user):
    chat = user.thread("chat")
    rule = chat.add("user", "Always give metric units when I ask about baking.")
    for dish in ("bread", "a cake", "scones", "a pie", "muffins"):
        user.thread(dish).add("user", f"I baked {dish} and it burned.")
    assert rule.id in [hit.id for hit in user.recall("How do I bake bread?", k=2, kinds=ALL)]


@pytest.mark.parametrize(
    "query", ["who am I?", "?!", "🙂", "word " * 19_000, "a." * 40_000], ids=len
)
def test_any_query_ranks_any_text(user, query):
    user.remember_many({"text": text} for text in ("...", "It is", "🙂", "x" * 2_000))
    hits = user.recall(query)
    assert len(hits) == 4
    assert all(hit.score == pytest.approx(sum(hit.signals.values())) for hit in hits)


def test_a_fact_is_found_by_the_words_of_its_section(user):
    designer = user.remember("Role: designer", section="People / Tom")
    engineer = user.remember("Role: engineer", section="People / Ana")
    assert user.recall("What is Tom's role?")[0].id == designer.id
    assert user.recall("What is Ana's role?")[0].id == engineer.id
    user.update(designer.id, section="People / Ana")
    user.update(engineer.id, section="People / Tom")
    assert user.recall("What is Tom's role?")[0].id == engineer.id
    assert user.recall("What is Ana's role?")[0].id == designer.id


@pytest.mark.parametrize(
    ("query", "older", "newer"),
    [
        ("which bundler?", "Bundles with Webpack", "Switched from Webpack to Vite"),
        ("which CI system?", "CI runs on Jenkins", "Jenkins was replaced by GitHub Actions"),
        ("where does he work?", "Works at Siemens", "Left Siemens for Bosch"),
    ],
)
def test_a_fact_that_ends_the_answer_comes_above_it(user, monkeypatch, query, older, newer):
    monkeypatch.setattr(candidates, "CANDIDATES", 2)  # it need not be among the first choice
    user.remember(older, at="2023-03-01")
    user.remember(newer, at="2025-03-01")
    user.remember_many({"text": text} for text in ("Owns a canoe", "Gave up the piano"))
    assert texts(user.recall(query, k=2)) == [newer, older]


@pytest.mark.parametrize(
    ("query", "answer", "later"),
    [
        ("what is the dog called?", "The dog is called Rex", "Switched Rex to grain-free food"),
        ("what is he allergic to?", "Allergic to cats", "Neighbour now has two cats"),
        ("when is Mia's birthday?", "Mia's birthday is on 3 May", "Mia moved to a new school"),
    ],
)
def test_a_change_to_something_else_stays_below(open_memory, path, query, answer, later):
    user = open_memory(path).user("u")
    user.remember(answer, at="2023-03-01")
    user.remember(later, at="2025-03-01")
    assert user.recall(query)[0].text == answer


@pytest.mark.parametrize(
    ("query", "holder"),
    [
        ("shipment manifest", "parseShipmentManifest drops the last row"),
        ("what is wrong with http requests?", "XMLHttpRequest is banned"),
        ("retryPolicy", "The retry policy allows three attempts"),
    ],
)
def test_words_are_found_inside_a_name(user, query, holder):
    others = ("The shipment arrived late", "Requests for leave go to HR", "Privacy policy is due")
    user.remember_many({"text": text} for text in (holder, *others))
    assert user.recall(query)[0].text == holder


def test_an_answer_is_found_deep_in_a_burst(open_memory, path):
    user = open_memory(path).user("u")
    said = [("Ana", "so which city r u moving to"), ("Ana", "tell meee")]
    said += [("Ben", text) for text in ("haha", "ok so", "we picked Leeds in the end", "lol")]
    user.thread("chat").extend({"role": "user", "speaker": s, "content": t} for s, t in said)
    for text in ("i walked to the shop", "we had pasta", "the bus was late", "i read a lot"):
        user.thread(text).add("user", text, speaker="Ben")
    hits = user.recall("Which city is Ben moving to?", k=2, kinds=ALL)
    [answer] = [hit for hit in hits if "Leeds" in hit.text]
    assert answer.signals["reply"] > 0


@pytest.mark.parametrize(
    "said", ["tbh im not a big fan of spicy food", "I can't do chilli, it upsets my stomach"]
)
def test_a_preference_counts_as_standing_however_it_is_put(user, said):
    user.thread("chat").add("user", said)
    [asked] = user.recall("what are some good places for dinner?", kinds=ALL)
    [told] = user.recall("what did I have for dinner?", kinds=ALL)
    assert asked.signals["standing"] > 5 * told.signals["standing"]
