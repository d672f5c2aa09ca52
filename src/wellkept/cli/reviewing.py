"""A review in the terminal: as a list, or one finding at a time."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import tzinfo
from itertools import groupby

import typer

from wellkept import Fact, InvalidInput, Item, NotFound, Review, User
from wellkept.cli.output import describe, say, shorten, warn

FOR_ONE = "[k]eep, [r]eplace, re[t]ire, [s]kip or [q]uit"
FOR_TWO = "[k]eep both, [m]erge, [r]eplace a with b, re[t]ire one, [s]kip or [q]uit"


@dataclass(frozen=True)
class Finding:
    title: str
    facts: tuple[Fact, ...]
    lines: list[str]
    suggestion: str | None = None
    stale: bool = False


def findings(review: Review, days: int, timezone: tzinfo) -> list[Finding]:
    """What is likely to be wrong comes before what is merely old."""

    def line(item: Item) -> str:
        pin = ", pinned" if isinstance(item, Fact) and item.pinned else ""
        return f"{describe(item)} ({item.at.astimezone(timezone).date()}{pin})"

    found = []
    for each in review.contradicted:
        lines = [line(each.fact), *(f"  against it, {line(item)}" for item in each.evidence)]
        if each.suggestion:
            lines.append(f"  suggested: {shorten(each.suggestion)}")
        found.append(Finding("Contradicted lately", (each.fact,), lines, each.suggestion))
    for title, pairs in (
        ("May conflict", review.conflicts),
        ("May be the same", review.duplicates),
    ):
        found += [Finding(title, (a, b), [f"a) {line(a)}", f"b) {line(b)}"]) for a, b in pairs]
    title = f"Not referenced for {days} day{'s' * (days != 1)}"
    return found + [Finding(title, (fact,), [line(fact)], stale=True) for fact in review.stale]


def print_list(found: Sequence[Finding]) -> None:
    for title, group in groupby(found, key=lambda finding: finding.title):
        listed = list(group)
        say(f"{title} ({len(listed):,})")
        gap = "\n" if listed[0].stale else "\n\n"
        say(gap.join(_indented(finding.lines) for finding in listed) + "\n")
    say("Settle them with `wellkept review` in a terminal, or confirm, merge, replace and retire.")


def go_through(user: User, found: Sequence[Finding]) -> None:
    """Each answer is stored at once, so a person can leave at any point."""
    settled: set[int] = set()
    skipped = 0
    for number, finding in enumerate(found, 1):
        ids = {fact.id for fact in finding.facts}
        if (finding.stale and ids <= settled) or not all(_is_current(user, id) for id in ids):
            continue
        say(f"{finding.title} ({number:,} of {len(found):,})\n{_indented(finding.lines)}")
        answer = _settle(user, finding)
        say()
        if answer == "q":
            return say("Stopped. The rest will be there next time.")
        if answer == "s":
            skipped += 1
        elif answer != "t":  # retiring one of a pair says nothing of the other
            settled |= ids
    say(f"That was all. Skipped for next time: {skipped:,}." if skipped else "That was all.")


def _settle(user: User, finding: Finding) -> str:
    """Ask until an answer has been carried out, and give its letter."""
    menu, letters = (FOR_ONE, "krtsq") if len(finding.facts) == 1 else (FOR_TWO, "kmrtsq")
    while (answer := _choose(menu, letters, default="s")) not in "sq":
        try:
            say(_carry_out(user, finding, answer))
            break
        except (InvalidInput, NotFound) as error:
            warn(str(error))
    return answer


def _carry_out(user: User, finding: Finding, answer: str) -> str:
    match answer, finding.facts:
        case "k", facts:
            user.confirm(*(fact.id for fact in facts))
            return "Kept."
        case "m", (a, b):
            kept, other = (a, b) if _choose("Whose wording stays, a or b", "ab") == "a" else (b, a)
            return f"Merged into {describe(user.merge(kept.id, other.id))}"
        case "r", (a, b):
            return f"Replaced with {describe(user.replace(a.id, b.id))}"
        case "r", (fact,):
            question = "What is true now" + " (Enter takes the suggestion)" * bool(
                finding.suggestion
            )
            text = typer.prompt(question, default=finding.suggestion or "", show_default=False)
            return f"Replaced with {describe(user.remember(text, replaces=fact.id))}"
        case _, facts:
            fact = (
                facts[-1] if len(facts) == 1 or _choose("Retire a or b", "ab") == "b" else facts[0]
            )
            user.retire(fact.id)
            return f"Retired. To undo that: wellkept restore {fact.id}"


def _choose(question: str, letters: str, default: str | None = None) -> str:
    while True:
        answer: str = typer.prompt(question, default=default).strip().lower()
        if len(answer) == 1 and answer in letters:
            return answer
        warn(f"Type one of: {', '.join(letters)}.")


def _is_current(user: User, id: int) -> bool:
    try:
        fact = user.get(id)
    except NotFound:
        return False
    return isinstance(fact, Fact) and fact.status == "current"


def _indented(lines: Sequence[str]) -> str:
    return "\n".join("  " + line.replace("\n", "\n      ") for line in lines)
