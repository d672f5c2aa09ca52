"""Makes the fact that promotion stores, whoever found it."""

from collections.abc import Sequence
from datetime import datetime
from typing import Any

from wellkept.core import facts, topics
from wellkept.core.clock import When
from wellkept.core.engine import Engine
from wellkept.core.topics import BY_NAME
from wellkept.storage.stored import StoredItem


def draft(
    engine: Engine,
    text: str,
    about: Sequence[str],
    said: datetime,
    period: tuple[When, When | None],
    *,
    implied: Sequence[str] = (),
    tags: Sequence[str] = (),
    pinned: bool = False,
    **metadata: Any,
) -> StoredItem:
    """Return a fact with the topics `about`, the main one first.

    It follows the person to other projects only if all that it tells of may, `implied` too.
    """
    own = [BY_NAME[name] for name in about]
    needs = [] if about[:1] == ("people",) else own  # another person's are not the user's own
    personal = bool(about) and all(BY_NAME[name].personal for name in (*about, *implied))
    metadata[topics.SAID] = said.isoformat() if period[0] != said else None
    return facts.draft(
        engine,
        text,
        section=own[0].heading if own else None,
        tags=[*topics.tags(about if needs else about[:1], personal), *tags],
        importance=max((topic.importance for topic in needs or own[:1]), default=0.5),
        pinned=pinned or (any(topic.pinned for topic in needs) and about[0] not in topics.OPEN),
        at=period[0],
        until=period[1],
        source=topics.PROMOTED,
        metadata={name: value for name, value in metadata.items() if value},
    ).item
