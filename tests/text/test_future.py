from datetime import date

import pytest

from wellkept.text.future import days_ahead, lasts_until

WEDNESDAY = date(2026, 4, 15)


@pytest.mark.parametrize(
    ("text", "days"),
    [
        ("dentist 29 april", "2026-04-29"),
        ("may 3rd at 10", "2026-05-03"),
        ("Friday, 3 April", "2027-04-03"),
        ("it's on the 14th", "2026-05-14"),
        ("the 31st.", "2026-05-31"),
        ("the 20th of next month", "2026-05-20"),
        ("next tues", "2026-04-21"),
        ("on friday or on sat", "2026-04-17 2026-04-18"),
        ("on wednesday", "2026-04-22"),
        ("friday next week", "2026-04-24"),
        ("tmrw, or the day after tomorrow", "2026-04-16 2026-04-17"),
        ("in three weeks", "2026-05-06"),
        ("in a couple of months", "2026-06-15"),
        ("end of june", "2026-06-21"),
        ("by the end of the month", "2026-04-21"),
        ("next week", "2026-04-20"),
        ("this summer", "2026-06-01"),
        ("next spring", "2027-03-01"),
        ("14/3", "2027-03-14"),
        ("29 feb", "2028-02-29"),
        ("moved from the 3rd to the 10th", "2026-05-03 2026-05-10"),
        ("moved from the 3rd to the 10th of June", "2026-06-03 2026-06-10"),
        ("moved from June 10th to the 3rd", "2026-06-10 2026-06-03"),
        ("out 3 june, back the 10th", "2026-06-03 2026-06-10"),
        ("from Dec 28th to the 2nd", "2026-12-28 2027-01-02"),
        ("4/5, 4/5/2027, 24/7, 31 april or 3 May 2020", ""),
        ("last friday, every monday, on tuesdays, since 3 March", ""),
        ("I sat in the sun on the 3rd floor, and 2 may be enough", ""),
    ],
)
def test_days_ahead(text, days):
    assert [str(m.periods[0].start) for m in days_ahead(text, WEDNESDAY)] == days.split()


@pytest.mark.parametrize(
    ("text", "end"),
    [
        ("in Lisbon until June", "2026-07-01"),
        ("off work till Friday", "2026-04-18"),
        ("away until the end of May", "2026-06-01"),
        ("away until next year", "2027-01-01"),
        ("on crutches for the next two weeks", "2026-04-30"),
        ("away for the next week", "2026-04-23"),
        ("in Rome for 3 days from Monday", "2026-04-24"),
        ("no sugar this month", "2026-05-01"),
        ("nights for the rest of the week", "2026-04-20"),
        ("I've lived here for two years", "None"),
        ("the dentist is on Friday", "None"),
    ],
)
def test_lasts_until(text, end):
    assert str(lasts_until(text, WEDNESDAY)) == end
