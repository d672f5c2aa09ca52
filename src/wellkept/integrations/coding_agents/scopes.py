"""The scopes that an agent, or a person at the command line, sees from one folder."""

from collections.abc import Iterable
from contextlib import suppress
from functools import cached_property
from pathlib import Path

from wellkept import Fact, Memory, NotFound, User
from wellkept.limits import JOINED
from wellkept.projects import project_names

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
        name, *self._worktrees = project_names(folder) if apart else [general.scope.project]
        self.project = self._user(name)

    @cached_property
    def users(self) -> list[User]:
        """The general scope, the project's, and those of its worktrees that hold anything."""
        worktrees = [name for name in self._worktrees if name in self._stored_projects]
        names = [self.general.scope.project, self.project.scope.project, *worktrees]
        return [self._user(name) for name in dict.fromkeys(names)]

    @property
    def joined(self) -> User:
        """All of `users`, and the shared scopes that the general one reads, as one."""
        return self.general.including(*self.users[: 1 + JOINED - len(self.general.included)])

    @cached_property
    def other_folders(self) -> list[User]:
        """The person's other repositories and folders. Only their personal facts are seen here."""
        seen = {user.scope.project for user in self.users}
        others = (name for name in self._stored_projects if name not in seen)
        return [self._user(name) for name in others if Path(name).is_absolute()]

    def personal_facts(self) -> list[tuple[User, Fact]]:
        """What the person said about themselves in other folders, each once, oldest first.

        Such a fact stays in the project where it was said, so that `forget` reaches its source.
        """
        known = {fact.text for _, fact in _personal(self.users)}
        newest = {fact.text: (user, fact) for user, fact in _personal(self.other_folders)}
        return [found for text, found in newest.items() if text not in known]

    def holder(self, id: int | str) -> User | None:
        """The scope of the item or thread with this id, if it can be seen from here."""
        if isinstance(id, str):
            return next((user for user in self.users if user.thread(id).info()), None)
        for user in self.users:
            with suppress(NotFound):
                user.get(id)
                return user
        return next((user for user, fact in _personal(self.other_folders) if fact.id == id), None)

    @cached_property
    def _stored_projects(self) -> list[str]:
        own = self.general.scope
        return [s.project for s in self._memory.scopes(environment=own.environment, user=own.user)]

    def _user(self, project: str) -> User:
        own = self.general.scope
        if project == own.project:
            return self.general
        return self._memory.user(own.user, project, own.environment)


def _personal(users: Iterable[User]) -> list[tuple[User, Fact]]:
    found = [(user, fact) for user in users for fact in user.facts(tags=[PERSONAL])]
    return sorted(found, key=lambda each: each[1].at)
