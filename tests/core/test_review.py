import json
from datetime import timedelta

import numpy as np
import pytest

from wellkept import ModelError, count_tokens
from wellkept.core.review import contradictions, neighbours

pytestmark = pytest.mark.remote

CONFLICTS = [
    ("Lives in Ghent", "Moved to Turin"),
    ("Enjoys jogging", "Can't stand jogging"),
    ("Standup is at 9:30", "Standup is at 10:00"),
    ("Uses npm for packages", "Switched from npm to pnpm"),
    ("The project database is MySQL", "The project database is PostgreSQL"),
]
DUPLICATES = [("Owns a canoe", "Has a canoe"), ("Speaks fluent German", "Is fluent in German")]
COMPATIBLE = [
    "Allergic to sesame",
    "Allergic to kiwi",
    "Son is allergic to kiwi",
    "Went camping with friends from church to unwind",
    "Had a picnic with friends from church",
    "Can't have dairy",
    "Is curious about more tips for dairy-free baking at home",
    "Sister lives in Bern",
    "Wants to move to Oslo",
    "Moved the sofa to the attic",
    *(f"Ticket {number} is closed" for number in range(4410, 4416)),
]


def texts(pairs):
    return sorted((older.text, newer.text) for older, newer in pairs)


class Answers:
    """A model that gives the findings it is told to, and keeps what it was asked."""

    def __init__(self):
        self.findings, self.prompts = [], []

    def complete(self, system, prompt, schema):
        self.prompts.append(prompt)
        return json.dumps({"contradicted": self.findings})


def test_an_empty_scope_has_nothing_to_review(user):
    review = user.review()
    assert review.stale == review.conflicts == review.duplicates == review.contradicted == []


def test_conflicts_and_duplicates_are_listed_and_compatible_facts_are_not(user):
    every = [*(text for pair in CONFLICTS + DUPLICATES for text in pair), *COMPATIBLE]
    facts = user.remember_many({"text": text} for text in every)
    review = user.review()
    assert texts(review.conflicts) == sorted(CONFLICTS)
    assert texts(review.duplicates) == sorted(DUPLICATES)
    assert user.review(limit=1).conflicts == review.conflicts[:1]
    assert user.facts() == facts


@pytest.mark.parametrize(
    ("older", "newer", "conflicts", "duplicates"),
    [
        ("Prefers pytest to unittest", "Prefers pytest over unittest", 0, 1),
        ("Prefers Rust over Swift", "Prefers Rust over Zig", 0, 0),
        ("Prefers Kotlin over Java", "Prefers Kotlin to Java", 0, 1),
        ("Prefers replies to be short", "Prefers short replies", 0, 1),
        ("Prefers to work in the morning", "Prefers working in the morning", 0, 1),
        ("Prefers sending updates to Slack", "Sends updates in Slack", 0, 1),
        ("Use yarn to install dependencies", "Use bun to install dependencies", 1, 0),
        ("Laptop is a ThinkPad", "Laptop is a MacBook Air", 1, 0),
        ("Closed the Netflix account", "Has a Netflix account", 0, 0),
        ("Has a gym membership", "Cancelled the gym membership", 1, 0),
        ("Name: Tom; Role: Designer", "Name: Ana; Role: Manager", 0, 0),
    ],
)
def test_comparisons_changes_and_table_rows(user, older, newer, conflicts, duplicates):
    user.remember(older), user.remember(newer)
    review = user.review()
    assert (len(review.conflicts), len(review.duplicates)) == (conflicts, duplicates)


@pytest.mark.parametrize(
    ("older", "newer"),
    [
        ("Prefers email for updates", "Prefers Slack for updates"),
        ("Prefers pytest to unittest", "Prefers unittest to pytest"),
        ("Name: Tom; Role: Designer", "Name: Tom; Role: Manager"),
        ("Is dating Marta", "Broke up with Marta"),
    ],
)
def test_a_doubtful_pair_is_listed_until_it_is_kept(user, older, newer):
    pair = user.remember(older), user.remember(newer)
    user.remember("The build takes nine minutes")
    review = user.review()
    assert review.conflicts + review.related == [pair]
    user.confirm(*(fact.id for fact in pair))
    review = user.review()
    assert review.conflicts + review.related == []


class Judge:
    """A model that gives its verdict on a pair by the newer fact, and none on the rest."""

    def __init__(self, verdicts, context_tokens=None):
        self.verdicts, self.context_tokens, self.calls = verdicts, context_tokens, []

    def complete(self, system, prompt, schema):
        self.calls.append(system + prompt + json.dumps(schema))
        pairs = [(pair["pair"], pair["newer"]["text"]) for pair in json.loads(prompt)["pairs"]]
        said = [{"pair": n, "verdict": self.verdicts[t]} for n, t in pairs if t in self.verdicts]
        return json.dumps({"verdicts": [*said, {"pair": 999, "verdict": "conflict"}]})


def test_a_model_judges_the_related_pairs_and_overrules_the_wording(open_memory, path):
    pairs = {
        ("Is dating Marta", "Broke up with Marta"): "compatible",
        ("Commutes by bike", "Cycles to work"): "duplicate",
        ("Ran a marathon in 2019", "Ran a marathon in 2022"): "conflict",
    }
    model = Judge({newer: verdict for (_, newer), verdict in pairs.items()})
    user = open_memory(path, model=model).user("a")
    parting, cycling, marathons = pairs
    unanswered = ("Standup is at 9:30", "Standup is at 10:00")
    user.remember_many({"text": text} for pair in (*pairs, unanswered) for text in pair)
    assert texts(user.review(use_model=False).conflicts) == [parting, unanswered]
    assert model.calls == []
    review = user.review()
    assert texts(review.conflicts) == [marathons, unanswered]
    assert texts(review.duplicates) == [cycling]
    assert len(model.calls) == 1


def test_a_small_model_gets_every_pair_in_calls_that_fit(open_memory, path):
    allergies = [f"Allergic to {food}" for food in "kiwi figs nuts eggs soy fish milk rye".split()]
    model = Judge(dict.fromkeys(allergies, "compatible"), context_tokens=1_200)
    user = open_memory(path, model=model).user("a")
    user.remember_many({"text": text} for text in allergies)
    assert len(user.review(use_model=False).related) > 15
    assert user.review().related == []
    assert len(model.calls) > 1
    assert max(map(count_tokens, model.calls)) < 1_200


def test_older_means_true_earlier_and_not_stored_earlier(user):
    turin = user.remember("Moved to Turin", at="2025-01-01")
    ghent = user.remember("Lives in Ghent", at="2023-01-01")
    assert user.review().conflicts == [(ghent, turin)]


def test_a_bare_value_is_read_with_its_key(user):
    user.remember("blue", key="colour"), user.remember("blue", key="mood")
    home, moved = user.remember("Ghent", key="city"), user.remember("Moved to Turin")
    review = user.review()
    assert (review.conflicts, review.duplicates) == ([(home, moved)], [])


def test_a_kept_pair_is_not_listed_again_until_its_words_change(user):
    ghent, turin = user.remember("Lives in Ghent"), user.remember("Moved to Turin")
    user.confirm(ghent.id), user.confirm(turin.id)
    assert user.review().conflicts == [(ghent, turin)]
    user.confirm(turin.id, ghent.id)
    assert user.review().conflicts == []
    milan = user.update(turin.id, "Moved to Milan")
    assert user.review().conflicts == [(ghent, milan)]


def test_what_counts_as_a_reference(user, clock):
    wordings = ["Plays the oboe", "Is tall", "Is kind", "Is calm", "Owns a canoe"]
    searched, confirmed, helped, repeated, fitted = map(user.remember, wordings)
    clock.advance(days=29)
    assert user.review().stale == []
    assert len(user.review(stale_after=timedelta(days=7)).stale) == 5
    assert user.recall("oboe", k=1)[0].id == searched.id
    assert fitted.id in user.context("oboe").ids
    user.confirm(confirmed.id)
    user.feedback(helped.id, helpful=True)
    user.remember(repeated.text)
    fitted = user.feedback(fitted.id, helpful=False)
    clock.advance(days=2)
    assert user.review().stale == user.review().stale == [fitted]


def test_a_large_set_is_searched_by_cells_and_close_pairs_are_still_found(monkeypatch):
    monkeypatch.setattr(neighbours, "EXACT_UP_TO", 1_000)
    monkeypatch.setattr(neighbours, "CELL_SIZE", 100)
    random = np.random.default_rng(1)
    half = random.normal(size=(1_500, 96))
    vectors = np.vstack([half, half + 0.4 * random.normal(size=half.shape)]).astype(np.float32)
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
    found = neighbours.close_pairs(vectors, 0.7)
    assert all(higher - lower == 1_500 for lower, higher in found)
    assert len(set(found)) == len(found) > 1_480


def test_a_model_finds_what_recent_entries_and_messages_contradict(open_memory, target, clock):
    model = Answers()
    user = open_memory(target, model=model).user("a")
    ancient = user.log("Asked for a dawn meeting", at="2020-01-01")
    fact, other = user.remember("Prefers morning meetings"), user.remember("Owns a canoe")
    assert (user.review().contradicted, model.prompts) == ([], [])

    user.thread("expired", ttl=timedelta(hours=1)).add("user", "Off the record")
    clock.advance(days=3)
    entry = user.log("Moved the standup to 4 pm again")
    message = user.thread("t").add("user", "No more mornings. My password is hunter" + "2")
    user.thread("t").add("assistant", "I thought you liked them")
    model.findings = [
        {"fact": fact.id, "evidence": [entry.id, message.id, 999], "suggestion": "Prefers 4 pm"},
        {"fact": other.id, "evidence": [ancient.id], "suggestion": None},
        {"fact": 999, "evidence": [entry.id], "suggestion": None},
    ]
    [found] = user.review().contradicted
    assert (found.fact, found.evidence, found.suggestion) == (
        fact,
        [entry, message],
        "Prefers 4 pm",
    )
    assert user.review(use_model=False).contradicted == []
    [prompt] = [each for each in model.prompts if "evidence" in each]
    assert [words for words in ("dawn", "record", "hunter", "thought") if words in prompt] == []

    user.confirm(fact.id)
    assert user.review().contradicted == []


def test_among_many_facts_the_model_sees_those_near_the_evidence(open_memory, path, monkeypatch):
    monkeypatch.setattr(contradictions, "FACTS", 2)
    model = Answers()
    user = open_memory(path, model=model).user("a")
    user.remember_many({"text": text} for text in [*COMPATIBLE, "Prefers morning meetings"])
    user.log("Declined another morning meeting")
    user.review()
    shown = [fact["text"] for fact in json.loads(model.prompts[0])["facts"]]
    assert (len(shown), shown[0]) == (2, "Prefers morning meetings")


def test_a_model_that_answers_nonsense_fails_visibly(open_memory, path):
    model = Answers()
    model.findings = "none"
    user = open_memory(path, model=model).user("a")
    user.remember("Likes tea"), user.log("Had coffee")
    with pytest.raises(ModelError):
        user.review()
