import re
import sys
from collections.abc import Iterator, Sequence
from functools import partial
from typing import Annotated

from typer import Abort, Argument, Option, prompt

from wellkept import Edit, Forgotten, InvalidInput, Scope, User
from wellkept.cli import options as opt
from wellkept.cli.output import describe, print_json, printable, say, warn
from wellkept.cli.session import Session, command, confirm

LISTED = 20
SHOWN_AROUND = 80  # characters of a long text, on each side of what changes
PARTS = {
    "recalled": "a recalled copy",
    "tool_calls": "a tool call",
    "tool_results": "a tool's result, or a part of it",
    "reasoning": "the model's reasoning",
    "metadata": "a part of its metadata",
}


@command("Correct and forget")
def app(
    session: Session,
    ids: Annotated[list[int] | None, Argument(help="What to forget.", metavar="[ID]...")] = None,
    also: Annotated[
        list[int] | None, Option(help="Take this resembling item too. Repeat it for more.")
    ] = None,
    keep: Annotated[
        list[int] | None, Option(help="Leave this item unedited. Repeat it for more.")
    ] = None,
    everything: Annotated[bool, Option("--all", help="Erase the whole scope.")] = False,
    everywhere: Annotated[
        bool, Option("--everywhere", help="With --all: in each project and environment.")
    ] = False,
    dry_run: opt.DryRun = False,
    yes: opt.Yes = False,
    as_json: opt.Json = False,
) -> None:
    """Erase something for good, with its history and all made from it."""
    if everything == bool(ids):
        raise InvalidInput("Give an id, or --all.")
    if everywhere and not everything:
        raise InvalidInput("--everywhere goes with --all.")
    if everything and (also or keep):
        raise InvalidInput("--also and --keep go with an id, and not with --all.")
    asks = not (yes or dry_run)
    if ids:
        also, keep = also or [], keep or []
        user = session.user if "project" in session.given else session.here.reach(ids)
        if asks and sys.stdin.isatty():
            also, keep = _chosen(user, ids, also, keep)
        forgotten = user.forget(*ids, also=also, keep=keep, dry_run=dry_run)
    else:
        forgotten = _erase(session, everywhere, asks, dry_run)
    print_json(forgotten) if as_json else say(_report(forgotten))
    if everything and not everywhere:
        _name_other_scopes(session)


def _chosen(
    user: User, ids: list[int], also: list[int], keep: list[int]
) -> tuple[list[int], list[int]]:
    """Show the plan until the person agrees to it. They may add to it, or leave edits out."""
    while True:
        plan = user.forget(*ids, also=also, keep=keep, dry_run=True)
        warn(_report(plan))
        offered, edited = {hit.id for hit in plan.resembling}, {edit.id for edit in plan.edits}
        if not (offered or edited):
            confirm("Go ahead?")
            return also, keep
        hints = ["+ID takes a resembling item too"] * bool(offered)
        hints += ["-ID leaves an edit out"] * bool(edited)
        answer = prompt(f"Go ahead? ({', '.join(hints)}) [y/N]", "", show_default=False, err=True)
        if answer.strip().lower() in ("y", "yes"):
            return also, keep
        if not (choices := re.findall(r"([+-]?)([0-9]{1,18})", answer)):
            raise Abort
        for sign, id in ((sign, int(digits)) for sign, digits in choices):
            if sign == "+" and id in offered:
                also, keep = [*also, id], [each for each in keep if each != id]
            elif sign == "-" and id in edited:
                also, keep = [each for each in also if each != id], [*keep, id]
            else:
                warn(f"{sign}{id} is not one of the choices.")


def _erase(session: Session, everywhere: bool, asks: bool, dry_run: bool) -> Forgotten:
    user = session.user
    erase = partial(session.memory.erase, user.scope.user) if everywhere else user.erase
    if asks:
        plan = erase(dry_run=True)
        if not (plan.items or plan.marks_dropped) and session.memory.scopes(user=user.scope.user):
            return plan  # it is all elsewhere, and the person is told where
        confirm(f"{printable(_report(plan))}\nGo ahead?")
    return erase(dry_run=dry_run)


def _name_other_scopes(session: Session) -> None:
    own = session.user.scope
    if others := [scope for scope in session.memory.scopes(user=own.user) if scope != own]:
        warn(f"The user {own.user} has more in {_places(others)}.")
        warn("To erase all of it, add --everywhere. To erase one, use --project and --environment.")


def _places(scopes: Sequence[Scope]) -> str:
    return "; ".join(f"project {s.project}, environment {s.environment}" for s in scopes)


def _report(forgotten: Forgotten) -> str:
    if not forgotten.items:
        return "\n".join([*_marks(forgotten)]) or "There is nothing to erase here."
    traces = {edit.id for edit in forgotten.edits}
    whole = [item for item in forgotten.items if item.id not in traces]
    lines = ["This would erase:" if forgotten.dry_run else "Erased:"]
    lines += [f"  {describe(item)}" for item in whole[:LISTED]]
    if len(whole) > LISTED:
        lines.append(f"  and {len(whole) - LISTED:,} more")
    if forgotten.scopes:
        lines.append(f"  all in {_places(forgotten.scopes)}")
    if forgotten.summaries:
        lines.append(f"  thread summaries: {forgotten.summaries}")
    lines += [f"  its lines in {file}" for file in forgotten.files]
    if forgotten.elsewhere:
        lines.append(f"  its copies in messages of other scopes: {forgotten.elsewhere}")
    if forgotten.edits:
        lines.append("And its traces:")
        # Every change to text is shown. A fact may have been recalled in thousands of turns.
        unseen = [edit for edit in forgotten.edits if edit.before == edit.after][LISTED:]
        hidden = {edit.id for edit in unseen}
        lines += [line for e in forgotten.edits if e.id not in hidden for line in _lines(e)]
        if unseen:
            lines.append(f"  and {len(unseen):,} more messages, whose text stays as it is")
    if forgotten.resembling:
        lines.append("These stay, and resemble it:")
        lines += [f"  {describe(hit.item)}{_in(hit.origin)}" for hit in forgotten.resembling]
    return "\n".join([*lines, *_marks(forgotten)])


def _marks(forgotten: Forgotten) -> Iterator[str]:
    if forgotten.marks_kept:
        yield "The marks of what was forgotten earlier stay, so no import brings it back."
        yield "To drop them, erase the whole person with --everywhere."
    if forgotten.marks_dropped:
        yield "The marks of what was forgotten earlier go too, so an import can bring it back."


def _lines(edit: Edit) -> Iterator[str]:
    place = f"{edit.kind} {edit.id}" + (f" in thread {edit.thread}" if edit.thread else "")
    parts = " and ".join(PARTS[part] for part in edit.parts)
    yield f"  {place}" + (f" loses {parts}" if parts else "")
    if edit.before != edit.after:
        after = edit.after or ""
        start = max(0, _alike(edit.before, after) - SHOWN_AROUND)
        same_end = _alike(edit.before[start:][::-1], after[start:][::-1])
        end = max(0, same_end - SHOWN_AROUND)
        for label, text in (("before", edit.before), ("after", after)):
            shown = "…" * bool(start) + text[start : len(text) - end] + "…" * bool(end)
            yield f"    {label + ':':8}{' '.join(shown.split()) or '(nothing)'}"


def _in(origin: str | None) -> str:
    return f" [{origin}]" if origin else ""


def _alike(first: str, second: str) -> int:
    """How many characters two texts have in common at their start."""
    pairs = enumerate(zip(first, second, strict=False))
    return next((at for at, (a, b) in pairs if a != b), min(len(first), len(second)))
