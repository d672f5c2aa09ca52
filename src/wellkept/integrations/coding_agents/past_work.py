"""Finds what earlier conversations learned, in the record of their work."""

from collections.abc import Collection, Iterable, Iterator
from itertools import islice
from pathlib import PurePath

from wellkept import Digest, Message, User
from wellkept.integrations.coding_agents import hand_off
from wellkept.text.reader import Text, reader_for

HITS, BEST_HITS = 20, 4
LIKELY = 0.5  # a probability
TURNS = 3
TURN_SIZE = 1_200


def of_prompt(
    project: User, query: str, recalled: Collection[int], seen: Collection[int]
) -> list[Message]:
    """Return what came of the turns that bear on a prompt: findings, fixes and what is left.

    Such a turn has one of the best hits, which was `recalled` or has a rare word of the prompt.
    """
    reader, asked = reader_for(None), Text(query)
    is_about_work = reader.read(asked).chance("general", "recap") < LIKELY
    subject = reader.rare(asked.words.stems) if is_about_work else frozenset()
    if not (recalled or subject):
        return []
    hits = project.recall(query, k=HITS, kinds=["message"], mark_used=False)
    best = [hit.item for hit in hits if isinstance(hit.item, Message) and hit.id not in seen]
    alike = (
        message
        for message in best[:BEST_HITS]
        if message.id in recalled or subject & Text(message.text).words.stems
    )
    digests = islice(_turns(project, alike), TURNS)
    return [n for each in digests for n in hand_off.notes(each, ["findings", "fixes", "open"])]


def of_file(project: User, name: str, own: str) -> list[Message]:
    """Return the findings of other threads' turns that changed or named a file.

    Those that name it come first, and then the newest.
    """
    base = PurePath(name).name
    hits = project.recall(name, k=HITS, kinds=["message"], mark_used=False)
    named = [m for h in hits if isinstance(m := h.item, Message) and base in m.text]
    named = sorted((m for m in named if m.thread != own), key=lambda m: m.at, reverse=True)
    found = [
        note
        for digest in islice(_turns(project, named), 2 * TURNS)
        for note in hand_off.notes(digest, ["findings"])
        if base in note.text or any(file.text == name for file in digest.files)
    ]
    return sorted(found, key=lambda note: (base in note.text, note.at, note.id), reverse=True)


def _turns(project: User, messages: Iterable[Message]) -> Iterator[Digest]:
    """Yield the digest of each turn that holds one of these messages."""
    given = []
    for message in messages:
        digest = project.thread(message.thread).digest(size=TURN_SIZE, turn=message.id)
        if digest and digest not in given:
            given.append(digest)
            yield digest
