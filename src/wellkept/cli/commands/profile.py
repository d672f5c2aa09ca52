from typing import Annotated

from typer import Option

from wellkept import TOPICS, Fact
from wellkept.cli import options as opt
from wellkept.cli.output import print_json, table, with_period
from wellkept.cli.session import Session, command


@command("Recall")
def app(
    session: Session,
    build: Annotated[
        bool, Option("--build", help="First read the conversations that were not read yet.")
    ] = False,
    as_json: opt.Json = False,
) -> None:
    """Show what is known now and what is open, by topic."""
    for user in session.visible(as_json) if build else ():
        user.build_profile()
    profile = session.joined(as_json).profile()
    if as_json:
        return print_json(profile)
    if session.sees_folder(as_json):
        profile = _with_personal(profile, session)
    zone = session.memory.timezone
    rows = (
        (TOPICS.get(topic, "Other") if fact is facts[0] else "", fact.id, with_period(fact, zone))
        for topic, facts in profile.items()
        for fact in facts
    )
    table(
        ("Topic", "Id", "Fact"),
        rows,
        empty="Nothing is known yet. To read imported conversations, add --build.",
    )


def _with_personal(profile: dict[str, list[Fact]], session: Session) -> dict[str, list[Fact]]:
    """Add what the person said about themselves in other repositories."""
    personal = {fact.id for _, fact in session.here.personal_facts()}
    joined: dict[str, list[Fact]] = {topic: [] for topic in TOPICS} | profile
    for user in session.here.other_folders:
        for topic, facts in user.profile().items():
            joined.setdefault(topic, []).extend(fact for fact in facts if fact.id in personal)
    return {topic: sorted(facts, key=lambda fact: fact.at) for topic, facts in joined.items()}
