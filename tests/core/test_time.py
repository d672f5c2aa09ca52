"""Facts that begin later, end on a date, or ended for a reason."""

import gzip
import json
import sqlite3
from contextlib import closing
from datetime import UTC, datetime, timedelta
from itertools import count, pairwise
from pathlib import Path

import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

from wellkept import Conflict, InvalidInput, SecretRefused
from wellkept.tools import MemoryTools

pytestmark = pytest.mark.remote

NEXT_MONTH = datetime(2026, 8, 15, tzinfo=UTC)  # the clock starts on Wednesday, 15 July 2026
OTHERS = ["Allergic to kiwi", "Works as a nurse", "Plays the oboe", "Prefers short answers"]


def texts(items):
    return [item.text for item in items]


def found(user, query, **options):
    return [(hit.text, hit.item.status) for hit in user.recall(query, **options)]


@pytest.fixture
def move(user):
    porto = user.remember("Lives in Porto", key="home", at="2024-01-01", section="About")
    return porto, user.remember("Lives in Oslo", key="home", at=NEXT_MONTH)


def test_a_keyed_fact_dated_next_month_takes_over_on_its_date(user, clock, move):
    porto, oslo = move
    assert (oslo.status, oslo.section) == ("upcoming", "About")
    assert [(f.id, f.until, f.status) for f in user.facts()] == [(porto.id, NEXT_MONTH, "current")]
    assert (user.facts(upcoming=True), user.facts(retired=True)) == ([oslo], [])
    assert (user.stats().facts, user.stats().past_facts, user.stats().upcoming_facts) == (1, 0, 1)
    assert (
        texts(user.recall("Where do I live?")) == texts(user.facts_under("About")) == [porto.text]
    )
    assert user.context().ids == (porto.id,)
    assert texts(user.recall("home", as_of="2026-09-01")) == [oslo.text]

    clock.now = NEXT_MONTH
    assert texts(user.facts()) == texts(user.recall("Where do I live?")) == [oslo.text]
    assert user.context().ids == (oslo.id,)
    assert [version.status for version in user.history(oslo.id)] == ["past", "current"]
    assert (user.stats().facts, user.stats().past_facts, user.stats().upcoming_facts) == (1, 1, 0)
    assert user.review().stale == []


def test_calling_off_a_plan_lets_the_current_fact_go_on(user, clock):
    porto = user.remember("Lives in Porto", key="home", until="2026-12-31")
    oslo = user.remember("Lives in Oslo", key="home", at=NEXT_MONTH, reason="A job in Norway")
    assert user.get(porto.id).reason == "A job in Norway"
    assert user.retire(oslo.id).status == "past"
    assert user.facts() == [porto]
    assert user.restore(oslo.id) == oslo
    assert user.get(porto.id).until == NEXT_MONTH


def test_a_plan_can_be_moved_changed_and_preceded(user, clock, move):
    porto, oslo = move
    assert user.remember("Lives in Oslo", key="home", pinned=True).at == NEXT_MONTH
    later = user.remember("Lives in Oslo", key="home", at="2026-10-01")
    assert (later.id, user.get(porto.id).until) == (oslo.id, later.at)
    assert user.remember("Lives in Porto", key="home").id == porto.id

    bergen = user.remember("Lives in Bergen", replaces=oslo.id)
    braga = user.remember("Lives in Braga", key="home")
    assert (bergen.at, braga.until) == (later.at, later.at)
    assert (user.facts(), user.facts(upcoming=True)) == ([braga], [bergen])

    back = user.remember("Lives in Braga", key="home", at="2027-01-01")
    assert [fact.id for fact in user.facts(upcoming=True)] == [bergen.id, back.id]


def test_retiring_and_restoring_the_current_fact_leaves_the_plan(user, move):
    porto, oslo = move
    user.retire(porto.id)
    assert (user.facts(), user.facts(upcoming=True)) == ([], [oslo])
    assert user.restore(porto.id) == user.restore(porto.id)
    assert (texts(user.facts()), user.facts(upcoming=True)) == ([porto.text], [oslo])


def test_a_stored_plan_can_replace_a_fact(user, clock):
    old, new = user.remember("Works at Acme"), user.remember("Works at Globex", at=NEXT_MONTH)
    user.replace(old.id, new.id, reason="Acme is closing")
    assert [(f.id, f.until, f.reason) for f in user.facts()] == [
        (old.id, new.at, "Acme is closing")
    ]


def test_a_fact_holds_through_its_last_day_in_the_stores_zone(open_memory, target, clock):
    user = open_memory(target, timezone="Asia/Tokyo").user("a")
    stay = user.remember("In Berlin", until="2026-07-17")
    assert user.remember("In Berlin") == stay
    clock.now = datetime(2026, 7, 17, 14, 59, tzinfo=UTC)
    assert texts(user.facts()) == texts(user.recall("Berlin")) == ["In Berlin"]
    clock.advance(minutes=1)
    assert user.facts() == user.recall("Berlin") == list(user.context().ids) == []
    assert texts(user.facts(retired=True)) == ["In Berlin"]
    assert texts(user.recall("Berlin", as_of="2026-07-17")) == ["In Berlin"]
    assert user.recall("Berlin", as_of="2026-07-18") == []
    assert user.remember("In Berlin", until="2026-09-01").id != stay.id


def test_an_end_date_can_be_moved_and_cleared(user, clock):
    stay = user.remember("In Berlin", until="2026-07-17")
    assert user.remember("In Berlin", until="2026-07-20").until.day == 20
    assert user.update(stay.id, until="2026-07-18").until.day == 18
    assert user.update(stay.id, "In Bonn").until.day == 18
    assert user.update(stay.id, until=None).until is None
    clock.advance(days=5)
    assert user.update(stay.id, until="2026-07-16").status == "past"
    with pytest.raises(Conflict):
        user.update(stay.id, until="2026-09-01")
    assert user.restore(stay.id).until is None


def test_two_stays_in_one_place_are_two_facts(user):
    stays = [
        ("2025-03-03", "2025-03-08"),
        ("2026-09-01", "2026-09-05"),
        ("2026-08-01", "2026-08-05"),
    ]
    for _ in range(2):
        ids = [user.remember("In Berlin", at=at, until=until).id for at, until in stays]
    assert (len(set(ids)), user.stats().past_facts, user.stats().upcoming_facts) == (3, 1, 2)


def test_what_begins_soon_and_replaces_nothing_is_in_the_prompt(user, clock):
    home = user.remember("Lives in Porto", key="home")
    user.remember("Lives in Oslo", key="home", at="2026-07-17")
    soon = user.remember("On holiday in Crete", at="2026-07-18", until="2026-07-25")
    user.remember("On leave", at="2026-12-01")
    assert set(user.context().ids) == {home.id, soon.id}


@pytest.mark.parametrize(
    ("arguments", "error", "message"),
    [
        ({"until": "2026-07-14"}, InvalidInput, "later than now"),
        ({"at": "2026-09-02", "until": "2026-09-01"}, InvalidInput, "later than at"),
        ({"until": "Friday"}, InvalidInput, "until is 'Friday'"),
        ({"reason": "Moved"}, InvalidInput, "replaces or a key"),
        ({"key": "k", "reason": "x" * 1_001}, InvalidInput, "reason has 1,001"),
        ({"key": "k", "reason": "The password is hunter" + "2"}, SecretRefused, "reason"),
    ],
)
def test_bad_periods_and_reasons_are_refused(open_memory, path, arguments, error, message):
    with pytest.raises(error, match=message):
        open_memory(path).user("a").remember("In Berlin", **arguments)


def test_a_reader_whose_clock_is_behind_sees_what_was_written(open_memory, target, clock):
    writer = open_memory(target, clock=lambda: clock.now + timedelta(days=1)).user("a")
    reader = open_memory(target).user("a")
    writer.remember("Lives in Lisbon", key="home")
    writer.retire(writer.remember("Owns a canoe").id)
    porto = writer.remember("Lives in Porto", key="home")
    assert reader.facts() == [hit.item for hit in reader.recall("home")] == [porto]
    assert [reader.remember("Lives in Faro", key="home")] == reader.facts() == writer.facts()


@pytest.mark.parametrize(
    ("query", "first"),
    [
        ("Where did I live in March?", "Lives in Lisbon"),
        ("Which city was home on 2026-02-10?", "Lives in Lisbon"),
        ("Where was I living 5 months ago?", "Lives in Lisbon"),
        ("Where did I live in 2019?", "Lives in Ghent"),
        ("Where did I live in June?", "Moved to Porto"),
        ("Where do I live?", "Moved to Porto"),
        ("Where do I live this month?", "Moved to Porto"),
        ("Where will I live in September?", "Lives in Oslo"),
        ("Where am I living on 2026-12-01?", "Lives in Oslo"),
        ("When do I move to Oslo?", "Lives in Oslo"),
        ("Where was I in May?", "In Berlin for a conference"),
    ],
)
def test_a_question_about_a_time_gets_the_version_of_that_time(user, query, first):
    user.remember_many({"text": text, "at": "2025-01-01"} for text in OTHERS)
    user.remember("In Berlin for a conference", at="2026-05-04", until="2026-05-08")
    for text, at in [
        ("Lives in Ghent", "2015-01-01"),
        ("Lives in Lisbon", "2021-05-01"),
        ("Moved to Porto", "2026-04-03"),
        ("Lives in Oslo", NEXT_MONTH),
    ]:
        user.remember(text, key="home", at=at)
    hits = user.recall(query)
    assert hits[0].text == first
    assert texts(user.recall(query, k=1)) == [first]
    assert hits[0].score == pytest.approx(sum(hits[0].signals.values()))
    assert {hit.text for hit in hits if hit.item.status != "current"} <= {first}


def test_the_version_of_a_time_comes_before_what_is_merely_dated_then(user):
    query = "Where did I live in March?"
    user.remember("Lisbon", key="home", at="2021-05-01")
    user.remember("Porto", key="home", at="2026-06-03")
    user.remember("Bought a bike", at="2026-03-10")
    user.retire(user.remember("Plans to run a marathon", at="2026-03-01").id, reason="A torn calf")
    user.log("Went to the dentist", at="2026-03-12")
    hits = texts(user.recall(query))
    assert (hits[0], "Plans to run a marathon" in hits) == ("Lisbon", False)
    assert "Lisbon (no longer true" in user.context(query, relevant_only=True).text


@pytest.mark.parametrize(
    "query",
    [
        "Where did I live before Porto?",
        "Where did I use to live?",
        "Which city was my old home?",
        "Where did I live before 2026-05-01?",
    ],
)
def test_a_question_about_the_past_needs_no_date(user, query):
    user.remember("Lives in Lisbon", key="home", at="2021-05-01")
    user.remember("Lives in Porto", key="home", at="2026-04-03")
    assert found(user, query) == [("Lives in Lisbon", "past"), ("Lives in Porto", "current")]


def test_a_retired_plan_is_found_by_its_reason_until_it_is_restored(user, clock):
    user.remember_many({"text": text} for text in OTHERS)
    plan = user.remember("Plans to move the queue to Kafka")
    clock.advance(days=1)
    retired = user.retire(plan.id, reason="The vendor doubled its prices")
    assert (retired.reason, user.facts(retired=True)) == (
        "The vendor doubled its prices",
        [retired],
    )
    for query in ("Why did we drop Kafka?", "vendor prices", "which supplier got too expensive?"):
        assert user.recall(query)[0].item == retired
    assert plan.id not in [hit.id for hit in user.recall("What instrument do I play?")]
    assert user.retire(plan.id) == retired
    assert user.retire(plan.id, reason="No time").until == retired.until
    assert user.restore(plan.id) == plan
    assert not any(hit.signals["keywords"] for hit in user.recall("vendor time"))


def test_a_replaced_fact_with_a_reason_does_not_answer_for_the_current_one(user, clock):
    for number in range(15):
        user.remember(f"Lives in district {number}", key="home", reason="The rent went up")
        clock.advance(days=1)
    user.remember("Lives in Lisbon", key="home")
    clock.advance(days=1)
    user.remember("Moved to Porto", key="home", reason="Got a job at the harbour")
    user.remember("Plays the oboe")
    assert texts(user.recall("Where is my home?", k=2)) == ["Moved to Porto", "Plays the oboe"]
    assert user.recall("Why did I leave Lisbon?")[0].item.reason == "Got a job at the harbour"


def test_reasons_in_one_batch_go_to_the_version_before_each(user):
    homes = [("Ghent", 2015, None), ("Lisbon", 2021, "Sun"), ("Porto", 2024, "Work")]
    *_, last = user.remember_many(
        {"text": text, "key": "home", "at": f"{year}-01-01", "reason": why}
        for text, year, why in homes
    )
    user.remember("Faro", key="home", at="2018-01-01", reason="Study")
    user.remember("Porto", key="home", reason="Said again")
    reasons = [(version.text, version.reason) for version in user.history(last.id)]
    assert reasons == [("Ghent", "Study"), ("Faro", None), ("Lisbon", "Work"), ("Porto", None)]


def test_forget_erases_the_reason(open_memory, path, stored_bytes):
    user = open_memory(path).user("a")
    plan = user.remember("Plans to move the queue to Kafka")
    user.retire(plan.id, reason="Zanzibar Ltd doubled its prices")
    assert b"Zanzibar" in stored_bytes()
    user.forget(plan.id)
    assert user.recall("Zanzibar") == []
    assert b"Zanzibar" not in stored_bytes()


def test_forget_takes_the_reason_from_the_thread_that_gave_it(open_memory, path, stored_bytes):
    user = open_memory(path).user("a")
    plan, thread = user.remember("Plans to move the queue to Kafka"), user.thread("t")
    thread.add("user", "Zanzibar Ltd doubled its prices, so that is off. Lunch is at noon.")
    arguments = json.dumps({"id": plan.id, "reason": "Zanzibar Ltd doubled its prices"})
    call = {"id": "c", "type": "function", "function": {"name": "retire", "arguments": arguments}}
    thread.add("assistant", None, tool_calls=[call])
    thread.add("tool", MemoryTools(user).call("retire", arguments).text, tool_call_id="c")
    user.forget(plan.id)
    assert texts(thread.messages()) == ["Lunch is at noon."]
    assert b"Zanzibar" not in stored_bytes()


def test_a_forgotten_statement_leaves_the_reason_of_another_fact(open_memory, path, stored_bytes):
    user = open_memory(path).user("a")
    illness, sport = user.remember("Has psoriasis on both hands"), user.remember("Goes climbing")
    user.retire(sport.id, reason="Has psoriasis on both hands. The gym closed too.")
    [edit] = user.forget(illness.id).edits
    assert (edit.id, user.get(sport.id).reason) == (sport.id, "The gym closed too.")
    assert b"psoriasis" not in stored_bytes()
    assert sport.id not in [hit.id for hit in user.recall("psoriasis")]


@pytest.mark.parametrize("relevant_only", [False, True])
@pytest.mark.parametrize(
    ("query", "line"),
    [
        ("Where did I live in March?", "Lisbon (no longer true: 2021-05-01 until 2026-04-03"),
        ("Why did we drop Kafka?", "because: The vendor doubled its prices"),
        ("When do I move to Oslo?", "Oslo (not yet true: from 2026-08-15"),
    ],
)
def test_the_prompt_marks_what_does_not_hold_now(open_memory, path, query, line, relevant_only):
    user = open_memory(path).user("a")
    user.remember_many({"text": text} for text in OTHERS)
    for city, at in [("Lisbon", "2021-05-01"), ("Porto", "2026-04-03"), ("Oslo", NEXT_MONTH)]:
        user.remember(f"Lives in {city}", key="home", at=at)
    plan = user.remember("Plans to move the queue to Kafka", at="2026-06-01")
    user.retire(plan.id, reason="The vendor doubled its prices")
    text = user.context(query, relevant_only=relevant_only).text
    assert line in text
    assert text.count("no longer true") + text.count("not yet true") == 1


def test_the_default_importance_given_on_purpose_counts(user):
    fact = user.remember("Owns a canoe", key="boat", importance=0.9, at="2026-01-01")
    assert user.remember("Owns a canoe").importance == 0.9
    assert user.remember("Owns a canoe", importance=0.5).importance == 0.5
    assert user.remember("Owns a canoe", key="boat", at="2025-01-01", importance=1).id == fact.id
    assert user.remember_many([{"text": "Owns a canoe"}])[0].importance == 1
    assert user.remember_many([{"text": "Owns a canoe", "importance": 0.5}])[0].importance == 0.5


def test_search_and_lists_filter_by_section_and_source(user):
    kiwi = user.remember("Allergic to kiwi", section="Health", source="intake")
    nuts = user.remember("Allergic to nuts", section="Health")
    entry = user.log("Had an allergic reaction", source="intake")
    assert {hit.id for hit in user.recall("allergy", section="Health")} == {kiwi.id, nuts.id}
    assert {hit.id for hit in user.recall("allergy", source="intake")} == {kiwi.id, entry.id}
    assert user.recall("allergy", section="Work") == []
    assert user.facts(source="intake") == [kiwi]


@pytest.mark.parametrize("format", [1, 2])
def test_an_export_carries_plans(user, move, open_memory, tmp_path, clock, format):
    if format == 2:
        user.retire(user.remember("Plans to use Kafka").id, reason="The vendor doubled its prices")
        user.remember("In Berlin", until="2026-07-17")
    records = list(user.records())
    for record in records if format == 1 else ():
        record.pop("scheduled", None)
    file = tmp_path / "export.jsonl"
    file.write_text("".join(json.dumps(record) + "\n" for record in records))
    copy = open_memory(tmp_path / "copy.db").user("u-42")
    for _ in range(2):
        copy.import_(file)
        for which in ({}, {"upcoming": True}, {"retired": True}):
            assert copy.facts(**which) == user.facts(**which)
        assert found(copy, "vendor prices") == found(user, "vendor prices")
        clock.advance(days=60)
    assert texts(copy.facts()) == ["Lives in Oslo"]


def test_a_plan_in_a_store_of_format_1_waits_for_its_date(open_memory, tmp_path, clock):
    released = Path(__file__).parents[1] / "transfer" / "released" / "1.db.gz"
    (store := tmp_path / "old.db").write_bytes(gzip.decompress(released.read_bytes()))
    with closing(sqlite3.connect(store)) as db, db:
        start = int(NEXT_MONTH.timestamp()) * 10**6
        db.execute("UPDATE items SET at = ? WHERE text = 'Lives in Porto'", [start])
        db.execute("UPDATE items SET until = ? WHERE text = 'Lives in Lisbon'", [start])
    user = open_memory(store).user("u-42")
    assert texts(user.facts(key="home")) == ["Lives in Lisbon"]
    clock.now = NEXT_MONTH
    assert texts(user.facts(key="home")) == ["Lives in Porto"]


@pytest.mark.local
def test_a_synced_folder_shows_what_holds_now(user, clock, move, tmp_path):
    page = tmp_path / "notes" / "MEMORY.md"
    user.remember("In Berlni", until="2026-07-17")
    user.sync(page.parent)
    assert [word in page.read_text() for word in ("Porto", "Oslo")] == [True, False]
    page.write_text(page.read_text().replace("Berlni", "Berlin").replace("Porto", "Porto, Foz"))
    user.sync(page.parent)
    assert {f.text: f.until.day for f in user.facts()} == {
        "Lives in Porto, Foz": 15,
        "In Berlin": 17,
    }

    watching = user.watch(page.parent)
    next(watching)
    clock.now = NEXT_MONTH
    next(watching)
    assert [word in page.read_text() for word in ("Porto", "Oslo", "Berlin")] == [
        False,
        True,
        False,
    ]
    assert texts(user.facts()) == ["Lives in Oslo"]


def test_any_sequence_of_calls_leaves_one_version_at_a_time(open_memory, target, clock):
    memory, serial = open_memory(target), count()
    days = st.none() | st.integers(-4, 4)
    calls = st.sampled_from(["remember", "remember", "replace", "retire", "restore", "wait"])

    @settings(max_examples=40, phases=[Phase.generate])
    @given(st.lists(st.tuples(calls, st.integers(0, 11), days, days), min_size=4, max_size=12))
    def check(steps):
        user = memory.user(f"user {next(serial)}")
        ids = [user.remember("City 0", key="home").id]
        for call, number, start, length in steps:
            clock.advance(minutes=1)
            at = None if start is None else clock.now + timedelta(start)
            until = None if length is None else (at or clock.now) + timedelta(abs(length) + 1)
            id, text = ids[number % len(ids)], f"City {number % 3}"
            try:
                if call == "wait":
                    clock.advance(days=2)
                elif call in ("retire", "restore"):
                    getattr(user, call)(id)
                else:
                    old = id if call == "replace" else None
                    ids.append(user.remember(text, key="home", at=at, until=until, replaces=old).id)
            except Conflict:
                pass
            history = user.history(ids[0])
            assert {version.id for version in history} == set(ids)
            lasting = [version for version in history if version.until != version.at]
            assert all(a.until and a.until <= b.at for a, b in pairwise(lasting))
            holds = [
                v for v in lasting if v.at <= clock.now < (v.until or NEXT_MONTH.replace(9000))
            ]
            assert user.facts() == holds == [v for v in history if v.status == "current"]
            assert [h.item for h in user.recall("home") if h.item.status == "current"] == holds
            assert {f.id for f in user.facts(upcoming=True)} == {
                v.id for v in lasting if v.at > clock.now
            }

    check()
