"""A person has one memory, though it lies in several scopes."""

import pytest

from wellkept import Memory, NotFound, WellkeptError
from wellkept.server import create_app
from wellkept.tools import MemoryTools

pytestmark = pytest.mark.remote

FACT = "Has temporal lobe epilepsy"


@pytest.fixture
def general(memory):
    return memory.user("ana")


@pytest.fixture
def shop(memory):
    return memory.user("ana", "/code/shop")


def said(user, thread="t"):
    return [message.text for message in user.thread(thread).messages()]


def test_an_id_of_any_included_project_is_erased_in_all_of_them(memory, general, shop):
    blog, bob = memory.user("ana", "/code/blog"), memory.user("bob")
    fact, twin = shop.remember(FACT), general.remember(FACT)
    for user in (general, shop, blog, bob):
        user.thread("t").add("user", f"{FACT}. Fix the build.")
    ana = general.including(shop)

    plan = ana.forget(fact.id, dry_run=True)
    assert (plan.ids, len(plan.edits)) == ((fact.id, twin.id), 3)
    assert shop.facts() == [fact]
    assert ana.forget(fact.id).edits == plan.edits
    assert said(general) == said(shop) == ["Fix the build."]
    assert general.facts() == shop.facts() == []
    assert said(blog) == said(bob) == [f"{FACT}. Fix the build."]


@pytest.mark.local
def test_a_key_for_one_project_erases_in_no_other(memory, general, shop, host):
    facts = [user.remember(FACT) for user in (general, shop)]
    url = host(create_app(memory))
    with Memory(url, api_key=memory.keys.create(user="ana")[1]) as remote:
        with pytest.raises(WellkeptError, match="another project"):
            remote.user("ana").including(remote.user("ana", "/code/shop")).forget(facts[0].id)
        assert remote.user("ana").forget(facts[0].id).ids == (facts[0].id,)
    assert shop.facts() == facts[1:]


def test_the_choices_reach_other_projects(general, shop):
    fact = general.remember(FACT)
    kept = shop.thread("t").add("user", f"{FACT}. Hello.")
    other = shop.thread("t").add("user", "My epilepsy is in the temporal lobe. Fix the build.")
    ana = general.including(shop)
    [hit] = ana.forget(fact.id, dry_run=True).resembling
    assert (hit.id, hit.origin) == (other.id, "project:/code/shop")
    ana.forget(fact.id, also=[other.id], keep=[kept.id])
    assert said(shop) == [kept.text, "Fix the build."]


def test_a_copy_of_what_another_project_loses_goes_too(general, shop, stored_bytes, target):
    told = shop.thread("t").add("user", f"{FACT}. Fix the build.")
    general.thread("t").add("user", f"{general.quote([told])}\nWhat now?")
    fact = general.remember(FACT)
    report = general.including(shop).forget(fact.id)
    assert (len(report.edits), report.elsewhere) == (2, 0)
    assert "epilepsy" not in repr(general.thread("t").messages())
    assert target.startswith("postgres") or b"epilepsy" not in stored_bytes()


@pytest.mark.local
def test_a_copy_of_a_reply_made_from_a_shared_fact_goes_too(memory, general, shop):
    team = memory.shared("team")
    rule = team.remember("The release codeword is marzipan")
    shop.thread("t").add("user", f"{team.quote([rule])}\nWhat do I say?")
    reply = shop.thread("t").add("assistant", f"{rule.text}. Good luck.")
    general.thread("t").add("user", f"{shop.quote([reply])}\nWhat now?")
    assert team.forget(rule.id, dry_run=True).elsewhere == team.forget(rule.id).elsewhere == 3
    assert "marzipan" not in repr(general.thread("t").messages())


def test_it_does_not_come_back_by_way_of_another_project(general, shop, clock):
    shop.log("Began")
    turn = {"role": "user", "content": f"{FACT}. Fix the build.", "at": clock.now}
    general.including(shop).forget(general.remember(FACT).id)
    assert [message.text for message in shop.thread("t").merge([turn])] == ["Fix the build."]


def test_one_unknown_id_stops_it_everywhere(general, shop):
    facts = [general.remember("Is vegan"), shop.remember(FACT)]
    with pytest.raises(NotFound, match="999"):
        general.including(shop).forget(facts[0].id, facts[1].id, 999)
    assert general.facts() + shop.facts() == facts


def test_any_number_of_projects_are_one_memory(memory, general):
    projects = [memory.user("ana", f"/code/{n}") for n in range(40)]
    fact = projects[-1].remember(FACT)
    result = MemoryTools(general.including(*projects)).call("forget", {"id": fact.id})
    assert result.text == f"Erased #{fact.id}."


@pytest.mark.local
def test_other_people_and_shared_scopes_are_only_read(memory, general):
    bob, team = memory.user("bob"), memory.shared("team")
    own, his, ours = (user.remember(FACT) for user in (general, bob, team))
    ana = general.including(bob, team)
    with pytest.raises(NotFound, match="another person's memory, which is only read"):
        ana.forget(his.id)
    with pytest.raises(NotFound, match="shared:team, which is only read"):
        ana.forget(own.id, also=[ours.id])
    assert ana.forget(own.id).ids == (own.id,)
    assert (bob.facts(), team.facts()) == ([his], [ours])


@pytest.mark.local
def test_forgetting_a_shared_fact_leaves_a_readers_own_words(memory):
    team, bob = memory.shared("team"), memory.user("bob", shared=["team"])
    rule = team.remember("Releases go out on Marzipan Tuesdays")
    asked = bob.thread("t").add("user", "Forget releases on Marzipan Tuesdays, I am away.")
    bob.thread("t").window(recall=500)
    assert team.forget(rule.id).elsewhere == 1
    assert said(bob) == [asked.text]


@pytest.mark.parametrize(
    ("told", "saved"),
    [
        ("My salary is 91,000 euros.", "The user's salary is 91,000 euros a year"),
        ("I earn 91000 at Orrin.", "Salary is 91000"),
    ],
)
def test_the_turn_that_told_an_agent_what_it_saved_loses_it(general, shop, clock, told, saved):
    shop.thread("old").add("user", "A salary of 91,000 euros is in the advert.")
    clock.advance(days=1)
    shop.thread("t").add("user", f"{told} Fix the salary page.")
    fact = general.remember(saved, source="mcp")
    general.including(shop).forget(fact.id)
    assert said(shop) == ["Fix the salary page."]
    assert said(shop, "old") == ["A salary of 91,000 euros is in the advert."]


def test_a_request_that_led_an_agent_to_a_finding_stays(shop):
    shop.thread("t").add("user", "Fix the deploy script.")
    shop.forget(shop.remember("The deploy needs a VPN", source="mcp").id)
    assert said(shop) == ["Fix the deploy script."]


@pytest.mark.parametrize(
    ("fact", "text"),
    [
        ("Is pregnant", "My pregnancy scan is on Monday"),
        ("Is epileptic", "Book the epilepsy clinic and a taxi for Monday at nine"),
    ],
)
def test_another_form_of_the_same_word_is_listed(general, fact, text):
    message = general.thread("t").add("user", text)
    general.thread("t").add("user", "The preview is on Monday")
    report = general.forget(general.remember(fact).id)
    assert [hit.id for hit in report.resembling] == [message.id]


def test_a_time_of_day_does_not_cut_the_sentence_short(general):
    thread = general.thread("t")
    thread.add("user", "Remember that I take lithium at 8 a.m. for my bipolar disorder. Thanks.")
    thread.promote()
    [fact] = general.facts()
    general.forget(fact.id)
    assert said(general) == ["Thanks."]


def test_a_private_thread_stays_private_after_its_scope_is_erased(memory):
    user = memory.user("u", project="shop")
    used, unused = (user.thread(name, private=True) for name in ("used", "unused"))
    used.add("user", "I am looking for another job")
    user.erase()
    for thread in (used, unused):
        thread.add("user", "I am looking for another flat")
        assert thread.info().private
