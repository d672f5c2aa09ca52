import pytest

from wellkept import InvalidInput, describe_signal

FACTS = [
    "我周末喜欢爬山",
    "我在北京工作",
    "Crème brûlée, борщ",
    "Is on-call for the C++ service",
    "Allergic to peanuts",
    "Lives in Porto",
]


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("爬山", "我周末喜欢爬山"),
        ("creme", "Crème brûlée, борщ"),
        ("борщ", "Crème brûlée, борщ"),
        ("who's on-call (C++ OR \"", "Is on-call for the C++ service"),
        ("which city do they live in?", "Lives in Porto"),
    ],
)
def test_finds(user, query, expected):
    user.remember_many({"text": text} for text in FACTS)
    assert user.recall(query)[0].text == expected


def test_exact_text_comes_first(user):
    for fact in user.remember_many({"text": text} for text in FACTS):
        assert user.recall(fact.text)[0].id == fact.id


def test_the_end_of_a_long_text_is_found_as_one_hit(user):
    user.remember_many({"text": text} for text in FACTS)
    entry = user.log("The meeting went on about budgets. " * 300 + "At last a zebra escaped.")
    ids = [hit.id for hit in user.recall("which animal ran away?")]
    assert ids[0] == entry.id
    assert len(ids) == len(set(ids))


def test_importance_counts(user):
    user.remember("Likes tea", key="a", importance=0.1)
    vital = user.remember("Likes tea", key="b", importance=0.9)
    best = user.recall("drinks")[0]
    assert best.id == vital.id
    assert best.score == pytest.approx(sum(best.signals.values()))


def test_signals_are_described_and_other_names_refused(open_memory, path):
    user = open_memory(path).user("u")
    user.remember("Likes tea")
    assert all(describe_signal(name).endswith(".") for name in user.recall("tea")[0].signals)
    for name in ("nope", "np", "describe_signal", "", None, ["words"]):
        with pytest.raises(InvalidInput, match="The signals are meaning"):
            describe_signal(name)
