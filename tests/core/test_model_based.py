"""Random sequences of calls, checked against a plain list of what should be there."""

from dataclasses import dataclass
from itertools import count

import pytest
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    invariant,
    precondition,
    rule,
    run_state_machine_as_test,
)

pytestmark = pytest.mark.remote


@dataclass
class Expected:
    id: int
    text: str
    key: str | None
    lineage: object
    current: bool = True


def test_the_store_agrees_with_a_simple_model(open_memory, target, clock):
    writer, reader, serial = open_memory(target), open_memory(target), count()
    some_fact = st.runner().flatmap(lambda machine: st.sampled_from(machine.facts))
    has_facts = precondition(lambda machine: machine.facts)

    class Machine(RuleBasedStateMachine):
        def __init__(self):
            super().__init__()
            name = f"user {next(serial)}"
            self.user, self.other_process = writer.user(name), reader.user(name)
            self.facts, self.log = [], []

        def end(self, lineage):
            for fact in self.facts:
                fact.current &= fact.lineage is not lineage

        @rule(key=st.sampled_from([None, "home", "job"]))
        def remember(self, key):
            clock.advance(hours=1)
            text = f"Note {next(serial)}"
            lineage = next((f.lineage for f in self.facts if key and f.key == key), object())
            self.end(lineage)
            self.facts.append(Expected(self.user.remember(text, key=key).id, text, key, lineage))

        @has_facts
        @rule(old=some_fact)
        def repeat_or_replace(self, old):
            if old.current:
                assert self.user.remember(old.text).id == old.id
                text = f"Note {next(serial)}"
                new = self.user.remember(text, replaces=old.id)
                old.current = False
                self.facts.append(Expected(new.id, text, old.key, old.lineage))

        @has_facts
        @rule(fact=some_fact)
        def correct(self, fact):
            fact.text = f"Note {next(serial)}"
            self.user.update(fact.id, fact.text)

        @has_facts
        @rule(fact=some_fact)
        def retire(self, fact):
            self.user.retire(fact.id)
            fact.current = False

        @has_facts
        @rule(fact=some_fact)
        def restore(self, fact):
            self.user.restore(fact.id)
            self.end(fact.lineage)
            fact.current = True

        @has_facts
        @rule(fact=some_fact)
        def forget(self, fact):
            versions = [f.id for f in self.facts if f.lineage is fact.lineage]
            assert [version.id for version in self.user.history(fact.id)] == versions
            assert list(self.user.forget(fact.id).ids) == versions
            self.facts = [f for f in self.facts if f.id not in versions]

        @rule()
        def write_log(self):
            self.log.append(self.user.log("Note in the log"))

        @rule()
        def erase(self):
            self.user.erase()
            self.facts, self.log = [], []

        @invariant()
        def every_read_agrees(self):
            user = self.other_process
            current = [(f.id, f.text) for f in self.facts if f.current]
            assert [(f.id, f.text) for f in user.facts()] == current
            assert user.logs() == self.log
            found = sorted((hit.id, hit.text) for hit in user.recall("note", k=100))
            assert found == sorted(current + [(entry.id, entry.text) for entry in self.log])
            assert sorted(user.context().ids) == [id for id, _ in current]

    run_state_machine_as_test(Machine, settings=settings(max_examples=15, stateful_step_count=25))
