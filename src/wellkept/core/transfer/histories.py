"""Imports the conversations of chat apps and coding agents, each into a thread of its own.

A file is checked whole, and then written a few conversations at a time. So no other writer waits
for long, and an import that was interrupted goes on from there when it is run again.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cache, cached_property
from itertools import groupby

from wellkept import limits, projects
from wellkept.core import administration, checks
from wellkept.core.engine import Engine, Scoped
from wellkept.core.threads import merging
from wellkept.core.transfer.tally import NOBODY, Options, Tally
from wellkept.errors import InvalidInput
from wellkept.formats.chats import Found
from wellkept.formats.chats.conversation import ChatHistory
from wellkept.formats.json_files import Unreadable, at_position
from wellkept.projects.rules import CaptureRules
from wellkept.records import Scope
from wellkept.storage.spool import spooled

BATCH_CHARS = 1_000_000
BATCH_MESSAGES = 2_000
EXCLUDED = "The agent worked in a folder that is excluded."


@dataclass(frozen=True)
class _Checked:
    origin: Scope
    account: str | None
    incoming: merging.Incoming


class HistoryImporter:
    def __init__(self, engine: Engine, options: Options, tally: Tally, rules: CaptureRules) -> None:
        self._engine, self._options, self._tally, self._rules = engine, options, tally, rules
        self._allows = cache(rules.allow)
        self._accounts: set[str] = set()  # of the files so far
        self.folders: dict[str, str] = {}  # where agents were started, and the project of each

    def import_(self, found: Iterable[Found]) -> None:
        """Import the conversations of one file."""
        accounts: set[str] = set()
        with spooled(self._check_all(found, accounts)) as (total, checked):
            by_account = self._is_shared(accounts)
            if self._options.thread and total > 1:
                raise InvalidInput("Each of its conversations gets a thread. Do not name one.")
            done = 0
            for scope, run in groupby(checked, lambda each: self._scope(each, by_account)):
                self._tally.scopes[scope] = None
                for batch in _batches(each.incoming for each in run):
                    merged = merging.merge(
                        Scoped(self._engine, scope),
                        batch,
                        include_forgotten=self._options.include_forgotten,
                    )
                    self._tally.outcomes.update(merged.outcomes)
                    if self._options.progress:
                        self._options.progress(done := done + len(batch), total)

    def _check_all(self, found: Iterable[Found], accounts: set[str]) -> Iterator[_Checked]:
        for position, conversation in found:
            if isinstance(conversation, Unreadable):
                self._tally.skip(position, conversation.reason.removeprefix(f"{position}, "))
                continue
            self._tally.formats[conversation.app] = None
            project = self._project(conversation.folder_among(self._known_folders))
            if self._options.excludes(project) or not self._allows(conversation.folder or project):
                self._tally.skip(position, EXCLUDED)
                continue
            if len(turns := conversation.turns_within(self._allows)) < len(conversation.turns):
                self._tally.skip(f"{position}, from turn {len(turns) + 1} on", EXCLUDED)
                conversation = ChatHistory.of(conversation.app, conversation.id, turns, None)
            with at_position(position):
                incoming = self._check(position, conversation)
            if incoming.turns and not self._has_outlived(position, incoming):
                accounts.update(filter(None, [conversation.account]))
                yield _Checked(replace(NOBODY, project=project), conversation.account, incoming)

    def _check(self, position: str, conversation: ChatHistory) -> merging.Incoming:
        app, turns = conversation.app, []
        at = next((said.at for said in conversation.messages if said.at), None)
        for n, said in enumerate(conversation.messages, 1):
            at = said.at or at
            # Apps that count in UTF-16 sometimes cut an emoji in half.
            text = said.text.encode(errors="replace").decode()
            try:
                id, marks = f"{app}:{said.id}", said.metadata
                turns.append(
                    merging.turn(self._engine.clock, said.role, text, at=at, id=id, metadata=marks)
                )
            except InvalidInput as error:
                if len(text) < limits.CONTENT_CHARS // 6:  # as JSON, a character takes up to six
                    raise
                self._tally.skip(f"{position}, message {n}", str(error))
        name = checks.name(self._options.thread or f"{app}:{conversation.id}", "A thread's id")
        ttl = self._options.ttl or checks.ttl(self._rules.ttl if conversation.turns else None)
        return merging.Incoming(name, turns, ttl, conversation.private)

    @cached_property
    def _stored_projects(self) -> set[str]:
        user = self._options.scope().user
        return {scope.project for scope in administration.scopes_of(self._engine.store, user)}

    def _known_folders(self) -> list[str]:
        return [*self.folders, *self._stored_projects, *self._rules.exclude]

    def _project(self, folder: str | None) -> str:
        if folder is None:
            return NOBODY.project
        if folder not in self.folders:
            name = projects.recorded(
                folder, lambda: {*self._stored_projects, *self.folders.values()}
            )
            self.folders[folder] = checks.name(name, "The transcript's folder")
        return self.folders[folder]

    def _has_outlived(self, position: str, incoming: merging.Incoming) -> bool:
        last = max(turn.item.at for turn in incoming.turns)
        if outlived := bool(incoming.ttl and last + incoming.ttl <= self._engine.clock.now()):
            self._tally.skip(position, "It is older than the time to live.")
        return outlived

    def _is_shared(self, accounts: set[str]) -> bool:
        """Return whether a file is a team's, so that each account is a user."""
        shared = len(accounts) > 1
        if "user" in self._options.into if shared else len(self._accounts | accounts) > 1:
            raise InvalidInput(
                "The conversations of several accounts would be mixed into one scope. Import each "
                "person's export by itself, and a team's without choosing a user."
            )
        self._accounts |= set() if shared else accounts
        return shared

    def _scope(self, checked: _Checked, by_account: bool) -> Scope:
        user = checked.account if by_account and checked.account else NOBODY.user
        return self._options.scope(replace(checked.origin, user=checks.name(user, "An account")))


def _batches(conversations: Iterable[merging.Incoming]) -> Iterator[list[merging.Incoming]]:
    batch: list[merging.Incoming] = []
    chars = messages = 0
    for each in conversations:
        batch.append(each)
        chars += sum(len(turn.item.text) for turn in each.turns)
        messages += len(each.turns)
        if chars >= BATCH_CHARS or messages >= BATCH_MESSAGES:
            yield batch
            batch, chars, messages = [], 0, 0
    if batch:
        yield batch
