"""When a statement holds, worked out from the day on which it was said."""

from datetime import datetime, time, timedelta

from wellkept.core.promotion.statements import Statement
from wellkept.core.topics import OPEN
from wellkept.text import future

OVERDUE = timedelta(days=7)  # for so long after its date, a thing is still to be done
UNDATED = timedelta(days=120)  # the life of what is open, or said for a while, and names no end
UNDATED_NEED = timedelta(days=270)  # a pregnancy is said for a while, too


def period(statement: Statement, said: datetime) -> tuple[datetime, datetime | None]:
    """Return when a statement begins to hold and when it stops. `said` is in the store's zone."""
    topic, text, today = statement.topics[0], statement.line.text, said.date()
    if topic in OPEN and not statement.is_ending:
        named = [m.periods[0] for m in future.days_ahead(text, today)]
        if not (named := named or [m.periods[0] for m in future.days_ahead(statement.text, today)]):
            return said, said + UNDATED
        # "Moved from the 3rd to the 10th" means the last day, and "out the 3rd, back the 10th" all.
        days = named[-1:] if statement.reading.best("news") == "change" else named
        start, end = min(days).bounds(said.tzinfo)[0], max(days).bounds(said.tzinfo)[1]
        return max(start, said), end + OVERDUE * (topic == "todo")
    if statement.reading.chance("while") >= 0.2 and (last := future.lasts_until(text, today)):
        return said, datetime.combine(last, time(), said.tzinfo)
    if statement.reading.best("time") == "while" or statement.is_ending:
        return said, said + (UNDATED_NEED if topic == "health" or statement.is_ending else UNDATED)
    return said, None
