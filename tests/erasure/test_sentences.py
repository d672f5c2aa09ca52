"""An abbreviation does not end the sentence that is erased, withheld or kept from coming back."""

from types import SimpleNamespace

from wellkept.core import tombstones
from wellkept.core.erasure import withheld
from wellkept.search.text import fingerprint
from wellkept.storage import marks
from wellkept.storage.stored import digest

SAID = "Remember that I take lithium at 8 a.m. for my bipolar disorder."
FORMAT_2_PARTS = ["Remember that I take lithium at 8 a.m.", "for my bipolar disorder."]


def test_a_promoted_sentence_goes_whole(user):
    thread = user.thread("t")
    thread.add("user", f"{SAID} Is it raining?")
    thread.promote()
    [fact] = user.facts()
    assert "bipolar" in fact.text
    user.forget(fact.id)
    assert [message.text for message in thread.messages()] == ["Is it raining?"]


def test_marks_of_a_sentences_parts_still_bar_it(user):
    with user._scoped.write() as tx:
        parts = ["remember that i take lithium at 8 a m", "for my bipolar disorder"]
        marks.add(tx, [marks.Mark(marks.LETTERS, digest(part), 1) for part in parts])
        old = tombstones.Tombstones(tx)
    assert old.without(f"Hello. {SAID} Bye.") == "Hello. Bye."
    other = SAID.replace("bipolar disorder", "own peace of mind")
    assert old.without(other) == other


def test_a_withheld_part_withholds_its_sentence():
    envelope = {"withheld": [fingerprint(FORMAT_2_PARTS[1])]}
    message = SimpleNamespace(text=f"Hello. {SAID}", envelope=envelope)
    assert withheld.readable(message) == "Hello."
