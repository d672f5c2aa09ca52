from datetime import date, timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st

from wellkept.text.dates import find_dates

WEDNESDAY = date(2026, 7, 15)


@pytest.mark.parametrize(
    ("query", "first", "days"),
    [
        ("what did I work on Tuesday?", "2026-07-14", 1),
        ("on Wednesday", "2026-07-15", 1),
        ("last Wednesday", "2026-07-08", 1),
        ("Monday last week", "2026-07-06", 1),
        ("yesterday's standup", "2026-07-14", 1),
        ("the day before yesterday", "2026-07-13", 1),
        ("this morning", "2026-07-15", 1),
        ("three days ago", "2026-07-12", 1),
        ("a couple of weeks ago", "2026-06-29", 7),
        ("last week", "2026-07-06", 7),
        ("last weekend", "2026-07-11", 2),
        ("over the weekend", "2026-07-11", 2),
        ("in the last 3 days", "2026-07-12", 4),
        ("the past week", "2026-07-08", 8),
        ("this month", "2026-07-01", 31),
        ("last year", "2025-01-01", 365),
        ("last winter", "2025-12-01", 90),
        ("last summer", "2025-06-01", 92),
        ("this summer", "2026-06-01", 92),
        ("in the autumn of 2023", "2023-09-01", 91),
        ("in March", "2026-03-01", 31),
        ("until April", "2026-04-01", 30),
        ("March", "2026-03-01", 31),
        ("the December release", "2025-12-01", 31),
        ("last July", "2025-07-01", 31),
        ("the last week of May 2023", "2023-05-01", 31),
        ("in 2024", "2024-01-01", 366),
        ("2024-02", "2024-02-01", 29),
        ("29.12.2023", "2023-12-29", 1),
        ("on 29/12/2023.", "2023-12-29", 1),
        ("12/29/2023", "2023-12-29", 1),
        ("03.04.2024", "2024-04-03", 1),
        ("2023-12-29T10:00Z", "2023-12-29", 1),
        ("2023年12月29日", "2023-12-29", 1),
        ("Dec. 29th, 2023", "2023-12-29", 1),
        ("the 29th of December", "2025-12-29", 1),
        ("29 February", "2024-02-29", 1),
        ("Friday, 3 July", "2026-07-03", 1),
        ("since Monday", "2026-07-13", 3),
        ("since March", "2026-03-01", 137),
        ("between 3 May and 9 May 2023", "2023-05-03", 7),
        ("from March to May", "2026-03-01", 92),
        ("between November and February 2024", "2023-11-01", 121),
    ],
)
def test_reads(query, first, days):
    [mention] = find_dates(query, WEDNESDAY)
    likeliest = mention.periods[0]
    assert (likeliest.start.isoformat(), likeliest.end - likeliest.start) == (
        first,
        timedelta(days),
    )


@pytest.mark.parametrize(
    "query",
    [
        "may I ask something",
        "this may help",
        "what did June say?",
        "version 1.2.2023.4",
        "port 2024",
        "31.02.2023",
        "ERR_2023",
        "every Monday",
    ],
)
def test_is_not_a_date(query):
    assert find_dates(query, WEDNESDAY) == []


@given(
    st.lists(
        st.sampled_from("in last 0 31 999 May 2023 years ago to since Monday - . / ſ".split())
    ),
    st.dates(date(2, 1, 1), date(9998, 1, 1)),
)
def test_any_period_runs_forwards(words, today):
    for mention in find_dates(" ".join(words), today):
        assert all(period.start < period.end for period in mention.periods)
