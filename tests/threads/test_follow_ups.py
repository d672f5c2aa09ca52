import pytest

pytestmark = pytest.mark.remote

TYRES = "My road bike takes 28 mm tyres at most."
TALK = ["I need new tyres for the winter.", "There are slick ones, and wider ones with more grip."]


@pytest.fixture
def cyclist(user):
    user.thread("bike").add("user", TYRES)
    for thing in ("a novel for the beach", "a bag for my laptop", "a tea for the evening"):
        user.thread(thing).add("user", f"Which do you recommend as {thing}?")
    return user


def attached(user, request):
    thread = user.thread("now")
    thread.extend(
        {"role": r, "content": t} for r, t in zip(("user", "assistant"), TALK, strict=True)
    )
    thread.add("user", request)
    thread.window(8000, recall=1000)
    return thread.last(1)[0].recalled


def test_a_follow_up_is_searched_with_the_turns_before_it(cyclist):
    assert TYRES in attached(cyclist, "OK, which do you recommend?")
    assert (
        TYRES
        in cyclist.context("OK, which do you recommend?", kinds=["message"], earlier=TALK).text
    )


def test_a_change_of_subject_leaves_the_old_one_behind(cyclist):
    assert TYRES not in attached(cyclist, "What is the capital of Australia?")


def test_a_preview_has_the_cap_of_the_window(user):
    user.remember_many({"text": f"Has visited museum number {n}"} for n in range(200))
    user.thread("t").add("user", "Plan my Sunday")
    preview = user.preview("Plan my Sunday", recall=3000)
    user.thread("t").window(recall=3000)
    assert preview.text == user.thread("t").last(1)[0].recalled
    assert (
        preview.tokens <= 1000 < user.preview("Plan my Sunday", recall=3000, budget=12_000).tokens
    )
