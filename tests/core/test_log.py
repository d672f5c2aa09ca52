from datetime import UTC, date, datetime

import pytest

from wellkept import InvalidInput

pytestmark = pytest.mark.remote


def test_a_day_is_a_day_in_the_stores_zone(open_memory, target):
    user = open_memory(target, timezone="Asia/Tokyo").user("a")
    entry = user.log("Shipped the release", at=datetime(2026, 6, 30, 20, tzinfo=UTC))
    assert user.logs(since=date(2026, 7, 1), until="2026-07-01") == [entry]
    assert user.logs(until=date(2026, 6, 30)) == []
    assert "2026-07-01" in user.context("shipped the release").text
    assert user.log("Local", at="2026-07-01T09:00").at == datetime(2026, 7, 1, tzinfo=UTC)


def test_entries_come_in_time_order_and_repeat_freely(user):
    late, early = user.log("Ran", at="2026-03-02"), user.log("Ran", at="1969-03-01", tags=["x"])
    assert user.logs() == [early, late]
    assert user.logs(tags=["x"]) == [early]


def test_the_log_is_append_only(user):
    entry = user.log("Deployed")
    for change in (user.retire, user.restore, lambda id: user.update(id, "Did not")):
        with pytest.raises(InvalidInput, match="facts only"):
            change(entry.id)
    assert user.logs() == [entry]
