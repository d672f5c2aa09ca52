"""Replays weeks of a coding agent's work, and checks what reaches each new conversation.

The transcripts in `work_days/` are model-written and model-labelled, with no sight of the rules.
Only those in `tuning/` were read while the rules were made. The format is at the top of each file.
"""

import argparse
import sys
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from pathlib import Path
from statistics import mean
from tempfile import TemporaryDirectory

from wellkept import Memory
from wellkept.formats import harness
from wellkept.formats.chats import work
from wellkept.integrations.coding_agents.descriptions import CLAUDE_CODE, Stage
from wellkept.integrations.coding_agents.events import HookEvent
from wellkept.integrations.coding_agents.recall import at_prompt, at_start
from wellkept.integrations.coding_agents.scopes import FolderMemory
from wellkept.integrations.coding_agents.state import Shown

DAYS = Path(__file__).parent / "work_days"
TARGET = 0.85
KINDS = ("next", "dead-end", "command")


@dataclass
class Entry:
    """A conversation, or a check. `kind` is a check's, or "headless", or empty."""

    is_check: bool
    at: datetime
    kind: str
    lines: list[tuple[str, str]] = field(default_factory=list)


@dataclass
class Outcome:
    kind: str
    prompt: str
    start: str
    added: str
    needs: list[list[str]]  # each with its alternatives

    def reached(self, text: str) -> list[bool]:
        return [any(phrase in text for phrase in phrases) for phrases in self.needs]


def entries(file: Path) -> list[Entry]:
    found = []
    for line in file.read_text("utf-8").splitlines():
        mark, _, rest = line.partition(" ")
        if mark in ("@", "?"):
            day, time, *kind = rest.split()
            at = datetime.fromisoformat(f"{day} {time}").replace(tzinfo=UTC)
            found.append(Entry(mark == "?", at, "".join(kind)))
        elif mark not in ("", "#"):
            found[-1].lines.append((mark[0], rest.replace("\\n", "\n")))
    return found


def actions(entry: Entry) -> Iterator[work.Action]:
    """Yield what a transcript's reader would find."""
    for mark, text in entry.lines:
        if mark == "U":
            yield work.Prompt(text, harness.SCRIPT if entry.kind == "headless" else None)
        elif mark == "A":
            yield work.Spoke(text)
        elif mark == "S":
            yield from (work.Spoke(text), work.Called())
        elif mark == "E":
            yield work.Changed((text,))
        else:
            command, _, output = text.partition(" => ")
            yield work.ran(command, mark == "R", output)


def store(scopes: FolderMemory, name: str, entry: Entry, folder: Path) -> None:
    """Keep a conversation as capture does."""
    steps = (
        work.Step(str(n), entry.at + timedelta(seconds=20 * n), action)
        for n, action in enumerate(actions(entry))
    )
    thread = scopes.project.thread(name)
    thread.merge(
        {"role": said.role, "content": said.text, "at": said.at, "metadata": said.metadata or {}}
        for turn in work.record(steps, str(folder))
        for said in turn.messages
    )
    thread.promote()


def check(scopes: FolderMemory, entry: Entry, folder: Path) -> Outcome:
    prompt = next(text for mark, text in entry.lines if mark == "U")
    event = HookEvent(CLAUDE_CODE, Stage.PROMPT, "new", folder, folder, prompt, source="startup")
    start, shown = at_start(event, scopes, Shown())
    needs = [text.split(" | ") for mark, text in entry.lines if mark == "+"]
    return Outcome(entry.kind, prompt, start, at_prompt(event, scopes, shown)[0], needs)


def replay(file: Path) -> Iterator[Outcome]:
    now = datetime.now(UTC)
    with TemporaryDirectory() as temporary:
        folder = Path(temporary).resolve()
        with Memory(
            folder / "store.db", token_counter=CLAUDE_CODE.size, clock=lambda: now, timezone=UTC
        ) as memory:
            for n, entry in enumerate(entries(file)):
                now = entry.at if entry.is_check else entry.at + timedelta(minutes=20)
                scopes = FolderMemory(memory, memory.user("default"), folder)
                if entry.is_check:
                    yield check(scopes, entry, folder)
                else:
                    store(scopes, f"claude-code:{n}", entry, folder)


def report(half: str, outcomes: list[Outcome]) -> float:
    reached = defaultdict(list)
    for outcome in outcomes:
        reached[outcome.kind] += outcome.reached(outcome.start + outcome.added)
    every = [each for kind in KINDS for each in reached[kind]]
    kinds = ", ".join(f"{kind} {sum(reached[kind])}/{len(reached[kind])}" for kind in KINDS)
    idle = [len(outcome.added) for outcome in outcomes if outcome.kind == "nothing"]
    starts = [len(outcome.start) for outcome in outcomes]
    print(f"{half}: {mean(every):.0%} reached, against a target of {TARGET:.0%} ({kinds})")
    print(f"  Characters at the start: {mean(starts):,.0f}, and at most {max(starts):,}")
    print(f"  Added to a prompt that needs nothing: {mean(idle):,.0f}, and at most {max(idle):,}")
    return mean(every)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tuning", action="store_true", help="run that half, and list its misses")
    parser.add_argument("--data", help="Not used: this benchmark needs no data set.")
    only_tuning, shares = parser.parse_args().tuning, []
    for half in ("tuning",) if only_tuning else ("tuning", "untuned"):
        outcomes = [each for file in sorted((DAYS / half).glob("*.txt")) for each in replay(file)]
        shares.append(report(half, outcomes))
        for each in outcomes if only_tuning else ():
            if not all(each.reached(each.start + each.added)):
                print(f"Missed ({each.kind}): {each.prompt} {each.needs}")
    sys.exit(min(shares) < TARGET)


if __name__ == "__main__":
    main()
