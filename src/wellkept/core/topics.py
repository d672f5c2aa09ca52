"""The topics of a profile, and how the facts of each are treated."""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime

from wellkept.core import checks
from wellkept.errors import InvalidInput
from wellkept.records import Fact

PROMOTED = "promotion"  # the `source` of what promotion writes
PERSONAL = "personal"  # the tag of a fact that holds wherever the person works
SAID = "said"  # a key in the metadata of a dated plan, whose `at` is the day of the plan
CORRECTION = "correction"  # the tag of an ending that is kept as a fact


@dataclass(frozen=True, slots=True)
class Topic:
    """`pinned` facts are in every prompt, and `personal` ones follow a person across projects.

    `wider` is a second tag, which the topic shares with those like it.
    """

    name: str
    heading: str
    importance: float
    pinned: bool = False
    personal: bool = False
    wider: str | None = None


BY_NAME = {
    topic.name: topic
    for topic in (
        Topic("name", "Name", 0.9, pinned=True, personal=True),
        Topic("pronouns", "Pronouns", 0.9, pinned=True, personal=True),
        Topic("language", "Language", 0.9, pinned=True, personal=True),
        Topic("home", "Home", 0.75),
        Topic("work", "Work", 0.75),
        Topic("health", "Health", 1.0, pinned=True, personal=True),
        Topic("diet", "Diet", 1.0, pinned=True, personal=True, wider="health"),
        Topic("limits", "Limits", 0.85, pinned=True),
        Topic("people", "People", 0.65),
        Topic("tastes", "Tastes", 0.5),
        Topic("things", "Things", 0.5),
        Topic("notes", "Notes", 0.7, wider="note"),
        Topic("style", "How to answer", 0.8, pinned=True, personal=True, wider="instruction"),
        Topic("rules", "Rules", 0.8, pinned=True, wider="instruction"),
        Topic("conventions", "Conventions", 0.8, pinned=True, wider="instruction"),
        Topic("decisions", "Decisions", 0.75),
        Topic("plans", "Plans", 0.5),
        Topic("todo", "To do", 0.5),
    )
}
TOPICS = {name: topic.heading for name, topic in BY_NAME.items()}
"""The name of each topic, and its heading."""
OPEN = ("plans", "todo")  # these end when they are done or past

# A fact of format 2 has only the wider tag.
_BY_TAG = {"instruction": "rules", "note": "notes"} | {name: name for name in BY_NAME}


def chosen(names: Iterable[str] | None) -> frozenset[str]:
    """Check an operator's choice of topics. None stands for all, and a string may list several."""
    if isinstance(names, str):
        names = names.replace(",", " ").split()
    given = list(BY_NAME) if names is None else list(checks.several(names, "topics"))
    for name in given:
        if not isinstance(name, str) or name not in BY_NAME:
            raise InvalidInput(f"There is no topic {name!r}. The topics are {', '.join(BY_NAME)}.")
    return frozenset(given)


def tags(names: Iterable[str], personal: bool) -> list[str]:
    """Return the tags of a promoted fact that has these topics, the main one first."""
    own = list(names)
    wider = [tag for name in own if (tag := BY_NAME[name].wider)]
    return list(dict.fromkeys([*own, *wider, *[PERSONAL] * personal]))


def of(fact: Fact) -> str | None:
    """Return a fact's main topic: the first that one of its tags, or else its section, names."""
    labels = (*fact.tags, (fact.section or "").casefold())
    return next((_BY_TAG[label] for label in labels if label in _BY_TAG), None)


def said(fact: Fact) -> datetime:
    """Return when a fact was stated. A plan is dated on its day, which is later."""
    with suppress(KeyError, TypeError, ValueError, OverflowError):  # its owner may edit metadata
        return datetime.fromisoformat(fact.metadata[SAID]).astimezone(fact.at.tzinfo)
    return fact.at
