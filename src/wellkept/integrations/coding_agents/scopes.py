"""The scopes that an agent, or a person at the command line, sees from one folder."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from functools import cached_property
from itertools import islice
from pathlib import Path

from wellkept import Fact, Item, Memory, NotFound, User
from wellkept.projects import project_name

PERSONAL = "personal"  # the tag of a fact that is about the person, wherever they work


def has_projects(memory: Memory) -> bool:
    """Whether each folder can have its own project. With a key for one project, all use that."""
    return memory.api_key is None or memory.api_key.any_project


def listed(names: str) -> list[str]:
    """The names in an option that takes several, with commas between them."""
    return [name.strip() for name in names.split(",") if name.strip()]


class FolderMemory:
    """A person's general memory and that of a folder's project."""

    def __init__(self, memory: Memory, general: User, folder: Path) -> None:
        self._memory = memory
        self.general = general
        apart = has_projects(memory) and not general.scope.shared
        self.project = self._user(project_name(folder, self._projects)) if apart else general
        self.users = [general] if self.project is general else [general, self.project]

    @property
    def joined(self) -> User:
        """All of `users`, and the shared scopes that the general one reads, as one."""
        return self.general.including(self.project)

    @cached_property
    def other_folders(self) -> list[User]:
        """The person's other repositories and folders. Only their personal facts are seen here."""
        seen = {user.scope.project for user in self.users}
        others = (name for name in self._projects() if name not in seen)
        return [self._user(name) for name in others if Path(name).is_absolute()]

    def personal_facts(self) -> list[tuple[User, Fact]]:
        """What the person said about themselves in other folders, each once, oldest first."""
        known = {fact.text for _, fact in _personal(self.users)}
        newest = {fact.text: (user, fact) for user, fact in _personal(self.other_folders)}
        return [found for text, found in newest.items() if text not in known]

    def holder(self, id: int | str) -> User | None:
        """The scope of the item or thread with this id, if it can be seen from here."""
        if isinstance(id, str):
            return next((user for user in self.users if user.thread(id).info()), None)
        for user, item in _found([*self.users, *self.other_folders], id):
            return user if user in self.users or _is_personal(item) else None
        return None

    def reach(self, ids: Sequence[int]) -> User:
        """The scopes in which to forget these items.

        What is shown in every folder is forgotten in every folder. What belongs to one project is
        not, since another may have the same convention.
        """
        users = [*self.users, *self.other_folders]
        homes = [user for id in ids for user, _ in islice(_found(users, id), 1)]
        near, everywhere = self.joined.including(*homes), self.joined.including(*users)
        if self.general in homes or near.included == everywhere.included:
            return everywhere
        going = near.forget(*ids, dry_run=True).items
        return everywhere if any(map(_is_personal, going)) else near

    def _projects(self) -> list[str]:
        own = self.general.scope
        stored = self._memory.scopes(environment=own.environment, user=own.user)
        return [scope.project for scope in stored]

    def _user(self, project: str) -> User:
        own = self.general.scope
        if project == own.project:
            return self.general
        return self._memory.user(own.user, project, own.environment)


def _found(users: Iterable[User], id: int) -> Iterator[tuple[User, Item]]:
    for user in users:
        with suppress(NotFound):
            yield user, user.get(id)


def _is_personal(item: Item) -> bool:
    return isinstance(item, Fact) and PERSONAL in item.tags


def _personal(users: Iterable[User]) -> list[tuple[User, Fact]]:
    found = [(user, fact) for user in users for fact in user.facts(tags=[PERSONAL])]
    return sorted(found, key=lambda each: each[1].at)
