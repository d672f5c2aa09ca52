"""Random sequences over two people, their projects and a team, checked for both kinds of error."""

import io
import random
import re
import subprocess
from itertools import product

import pytest

BOB, TEAM = ("bob", "default"), ("team", None)
PLACES = [("ana", "default"), ("ana", "/code/shop"), ("ana", "/code/blog"), BOB]
ROLES = ("user", "assistant")
STEPS = 45


class World:
    """Each statement has a word of its own, by which all its copies can be told."""

    def __init__(self, open_memory, folder, clock, seed):
        self.open_memory, self.folder, self.clock = open_memory, folder, clock
        self.random = random.Random(seed)
        self.words = [
            "z" + "".join(each) for each in product("aeiou", "bdkmv", "aou", "fgprt", "y")
        ]
        self.random.shuffle(self.words)
        self.statements = {}  # by word: whose it is, and its text
        self.quoted = set()  # the words of the team's that Bob has said himself
        self.forgotten, self.exports, self.stores = set(), [], 0
        self.open()

    def open(self):
        self.stores += 1
        self.path = self.folder / str(self.stores) / "memory.db"
        self.memory = self.open_memory(self.path)

    def scope(self, place):
        return self.memory.shared("team") if place == TEAM else self.memory.user(*place)

    def person(self, place):
        others = [each for each in PLACES if each[0] == place[0]]
        return self.scope(place).including(*map(self.scope, [*others, TEAM]))

    def thread(self, user):
        return user.thread(self.random.choice("abc"))

    def new_statement(self, whose):
        word, thing, other = (self.words.pop() for _ in range(3))
        self.statements[word] = whose, f"The {thing} is {word} {other}."
        return self.statements[word][1]

    def aside(self):
        return f"Check {self.words.pop()} please."

    def pick(self, whose=None):
        words = [word for word, (own, _) in self.statements.items() if whose in (None, own)]
        return self.random.choice(words) if words else None

    def tell(self):
        place = self.random.choice(PLACES)
        text = self.new_statement(place[0])
        self.thread(self.scope(place)).add("user", f"{text} {self.aside()}")
        self.scope(self.random.choice([p for p in PLACES if p[0] == place[0]])).remember(text)

    def promote(self):
        place = self.random.choice(PLACES)
        text, thread = self.new_statement(place[0]), self.thread(self.scope(place))
        thread.add("user", f"Remember that t{text[1:]} {self.aside()}")
        thread.promote()

    def share(self):
        self.scope(TEAM).remember(self.new_statement("team"))

    def quote(self):
        if word := self.pick("team"):
            self.thread(self.scope(BOB)).add("user", self.statements[word][1])
            self.quoted.add(word)

    def recall(self):
        thread = self.thread(self.person(self.random.choice(PLACES)))
        thread.add("user", "What is the state of things?")
        seen = repr(thread.window(budget=8000, recall=2000).anthropic())
        known = [text for word, (_, text) in self.statements.items() if word in seen]
        said = self.random.sample(known, min(len(known), 2))
        thread.add("assistant", " ".join([*said, self.aside()]))

    def look_up(self):
        """A tool's result, with a message of any scope that the person reads."""
        user = self.person(place := self.random.choice(PLACES))
        if word := self.pick(place[0]) if self.random.random() < 0.5 else self.pick("team"):
            found = [hit.item for hit in user.recall(word, k=3, kinds=["message"])]
            # A copy of Bob's own words stays as they do.
            if found := [item for item in found if item.role == "assistant" or place[0] == "ana"]:
                self.thread(user).add("user", f"{user.quote(found)}\n{self.aside()}")

    def export(self):
        self.exports.append(self.exported(self.random.choice([*PLACES, TEAM])))

    def exported(self, place):
        self.scope(place).export(file := io.StringIO())
        return place, file.getvalue()

    def import_again(self):
        if self.exports:
            place, text = self.random.choice(self.exports)
            before = self.sentences()
            self.scope(place).import_(io.StringIO(text))
            assert set(self.sentences()) == set(before)

    def move(self):
        """Take every scope by itself into a new store, where its ids are no longer free."""
        exports, before = [self.exported(place) for place in [*PLACES, TEAM]], self.sentences()
        self.open()
        self.memory.user("eve").log_many([{"text": "Came first"}] * self.random.randint(1, 9))
        for place, text in self.random.sample(exports, len(exports)):
            self.scope(place).import_(io.StringIO(text))
        assert self.sentences() == before

    def forget(self):
        if not (word := self.pick()):
            return
        whose, text = self.statements.pop(word)
        own = [place for place in [*PLACES, TEAM] if place[0] == whose]
        facts = [fact for place in own for fact in self.scope(place).facts() if word in fact.text]
        user = self.scope(TEAM) if whose == "team" else self.person(self.random.choice(own))
        before = self.sentences()
        user.forget(facts[0].id)
        self.forgotten.add(word)

        # What Bob said himself stays. A reply to him may have had it from him, or from the team.
        his, replied = ((BOB, role, text) if word in self.quoted else None for role in ROLES)
        assert [each for each in self.sentences() if each != replied] == [
            each for each in before if word not in each[2] or each == his
        ]

    def sentences(self):
        found = []
        for place in [*PLACES, TEAM]:
            user = self.scope(place)
            found += [(place, "fact", fact.text) for fact in user.facts()]
            for message in (m for name in "abc" for m in user.thread(name).messages()):
                found += [(place, message.role, s) for s in re.findall(r"\S.*?[.?]", message.text)]
        return sorted(found, key=repr)

    def leaks(self):
        """Another process reads the files, to keep this one's locks."""
        stored = subprocess.check_output(["cat", *self.path.parent.iterdir()])
        return {word for word in self.forgotten - self.quoted if word.encode() in stored}


@pytest.mark.parametrize("seed", range(4))
def test_forgotten_words_are_in_no_byte_and_nothing_else_changes(
    open_memory, tmp_path, clock, seed
):
    world = World(open_memory, tmp_path, clock, seed)
    weights = {"tell": 3, "promote": 2, "share": 2, "quote": 1, "recall": 5, "look_up": 2}
    weights |= {"export": 1, "import_again": 1, "move": 0.5, "forget": 3}
    for step in [*world.random.choices([*weights], [*weights.values()], k=STEPS), *["forget"] * 4]:
        clock.advance(minutes=7)
        getattr(world, step)()
        if step in ("forget", "import_again", "move"):
            assert not world.leaks(), step
    assert world.forgotten
