"""Random changes to both sides, checked against the set of things that should be there."""

import re
from contextlib import suppress
from itertools import count
from random import Random

import pytest

from wellkept.formats.markdown.folder import Folder

COMMENT = "<!-- The user's own,   oddly  spaced -->\r\n"
SECTIONS = [None, "Home", "Food", "New"]
SHAPES = ["{}", "# {}\n- second line", "**bold**: {}", "{}:", "{} <!-- not a comment -->"]
DAY = "memory/2026-07-15.md"


class Story:
    """Each wording has a word of its own, such as w17w, by which it is followed."""

    def __init__(self, user, folder, seed, monkeypatch):
        self.user, self.folder, self.patch = user, folder, monkeypatch
        self.random, self.serial = Random(seed), count()
        self.alive, self.forgotten = set(), set()
        folder["MEMORY.md"] = f"# Memory\r\n{COMMENT}\r\n## Home\r\n\r\n- Stays\r\n\r\n## Food\r\n"
        folder[DAY] = "# Today\n"
        user.sync(folder)

    def word(self):
        word = f"w{next(self.serial)}w"
        self.alive.add(word)
        return word

    def some_fact(self):
        facts = [fact for fact in self.user.facts() if fact.text != "Stays"]
        fact = self.random.choice(facts) if facts else None
        return fact, fact and words(fact.text)[0]

    def some_line(self):
        pattern = r"^- (?:\*\*k\d+\*\*: )?(w\d+w)\r\n"
        lines = list(re.finditer(pattern, self.folder["MEMORY.md"], re.M))
        return self.random.choice(lines) if lines else None

    def remember(self):
        text = self.random.choice(SHAPES + ["{}"] * 5).format(self.word())
        key = self.random.choice([None, f"k{next(self.serial)}"])
        self.user.remember(text, key=key, section=self.random.choice(SECTIONS))

    def log(self):
        self.user.log(self.random.choice(SHAPES).format(self.word()))

    def change_in_store(self):
        fact, old = self.some_fact()
        if not fact:
            return
        self.alive.discard(old)
        match self.random.randrange(3):
            case 0:
                self.user.update(fact.id, self.word())
            case 1:
                self.user.remember(self.word(), replaces=fact.id)
            case 2:
                self.user.retire(fact.id)

    def move_in_store(self):
        if fact := self.some_fact()[0]:
            self.user.update(fact.id, section=self.random.choice(SECTIONS))

    def forget(self):
        self.sync()
        items = [item for item in self.user.facts() + self.user.logs() if item.text != "Stays"]
        if items:
            gone = self.user.forget(self.random.choice(items).id).items
            self.forgotten |= {word for item in gone for word in words(item.text)}
            self.alive -= self.forgotten
            assert not self.forgotten & set(words(self.folder.text()))

    def type_a_fact(self):
        heading = self.random.choice(["## Home\r\n", "## Food\r\n"])
        self.folder.edit(heading, f"{heading}- {self.word()}\r\n")

    def type_in_the_log(self):
        self.folder[DAY] += f"{self.random.choice(['- ', '[09:30] '])}{self.word()}\n"

    def edit_a_line(self):
        if line := self.some_line():
            self.alive.discard(line[1])
            self.folder.edit(line[1], self.word())

    def remove_a_line(self):
        if line := self.some_line():
            self.alive.discard(line[1])
            self.folder.edit(line[0], "")

    def die_before_the_commit(self):
        write = Folder.write

        def die(*arguments):
            write(*arguments)
            raise KeyboardInterrupt

        with self.patch.context() as patch:
            patch.setattr(Folder, "write", die)
            with suppress(KeyboardInterrupt):
                self.user.sync(self.folder)
        self.sync()

    def sync(self):
        assert self.user.sync(self.folder).skipped == ()
        files = self.folder.files()
        stored = " ".join(item.text for item in self.user.facts() + self.user.logs())
        assert sorted(words(stored)) == sorted(self.alive)
        assert sorted(words(self.folder.text())) == sorted(self.alive)
        assert COMMENT in files["MEMORY.md"]
        assert files["MEMORY.md"].count("\n") == files["MEMORY.md"].count("\r\n")
        again = self.user.sync(self.folder)
        assert not (again.changed or again.conflicts)
        assert self.folder.files() == files


def words(text):
    return re.findall(r"w\d+w", text)


STEPS = [
    *[Story.remember, Story.type_a_fact, Story.edit_a_line, Story.change_in_store, Story.sync] * 2,
    Story.log,
    Story.move_in_store,
    Story.forget,
    Story.type_in_the_log,
    Story.remove_a_line,
    Story.die_before_the_commit,
]


@pytest.mark.parametrize("seed", range(4))
def test_both_sides_end_up_with_what_they_should(user, folder, monkeypatch, seed):
    story = Story(user, folder, seed, monkeypatch)
    for step in story.random.choices(STEPS, k=80):
        step(story)
    story.sync()
