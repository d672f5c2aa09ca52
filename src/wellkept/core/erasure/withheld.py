"""Sentences that stay in a thread but may restate something forgotten.

Summaries and promotion do not read them, so that neither can bring the forgotten thing back.
"""

from collections.abc import Collection
from dataclasses import replace

from wellkept.core.erasure import statement
from wellkept.search.text import fingerprint
from wellkept.storage.stored import StoredItem
from wellkept.text.sentences import format_2_spans, spans

MASK = "[forgotten]"  # stands for a text that cannot be left empty, such as a tool's result


def readable(message: StoredItem) -> str:
    """Return a message's text without its withheld sentences."""
    return statement.without(message.text, sentences(message))


def sentences(message: StoredItem) -> set[str]:
    """Return the withheld sentences. Format 1 names them by the term of one of their words."""
    stored = message.envelope.get("withheld")  # an imported envelope may hold anything
    if not isinstance(stored, list):
        return set()
    held = {each for each in stored if isinstance(each, int)}
    text, found = message.text, spans(message.text)
    named = [
        (start, end)
        for start, end in {*found, *format_2_spans(text)}
        if held & {fingerprint(text[start:end]), *statement.terms(text[start:end])}
    ]
    return {text[start:end] for start, end in found if any(a < end and start < b for a, b in named)}


def including(message: StoredItem, more: Collection[str] = ()) -> StoredItem:
    """Return the message with more sentences withheld, and no hash of one that has left it."""
    held = sorted(map(fingerprint, {*sentences(message), *more}))
    return replace(message, envelope=message.envelope_with(withheld=held or None))
