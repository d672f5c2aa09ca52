"""What is done to a store as a whole: finding it, listing and checking it, and changing its key."""

import os
from collections.abc import Callable
from pathlib import Path

from wellkept.core import checks, languages, repair, unembedded
from wellkept.core.engine import Engine
from wellkept.errors import InvalidInput, LocalOnly, WellkeptError
from wellkept.records import Check, Scope
from wellkept.storage import Store, passages, scopes
from wellkept.storage.sqlite import SqliteStore

Target = str | os.PathLike[str] | None


def locate(target: Target) -> str:
    """The path or URL meant: the one given, else `WELLKEPT_DB`, else the user's data folder."""
    if target is None:
        from platformdirs import user_data_path

        target = os.environ.get("WELLKEPT_DB") or user_data_path("wellkept", False) / "memory.db"
    located = os.fspath(target) if isinstance(target, os.PathLike) else target
    if located == ":memory:":
        raise InvalidInput(
            "A store is always on disk. For a throwaway one, use a temporary folder."
        )
    return checks.text(located, "The store's path")


def is_server(target: Target) -> bool:
    named = os.environ.get("WELLKEPT_DB") if target is None else target
    return isinstance(named, str) and named.lower().startswith(("http://", "https://"))


def list_scopes(
    store: Store,
    project: str | None,
    environment: str | None,
    user: str | None,
    *,
    shared: bool = False,
) -> list[Scope]:
    project, user = checks.optional_name(project, "project"), checks.optional_name(user, "user")
    with store.read() as tx:
        found = scopes.with_items(tx, project, checks.optional_name(environment, "environment"))
    return [scope for scope in found if user in (None, scope.user) and bool(scope.shared) == shared]


def scopes_of(store: Store, user: str) -> list[Scope]:
    with store.read() as tx:
        return scopes.of_user(tx, checks.user_id(user))


def doctor(engine: Engine) -> list[Check]:
    store, name = engine.store, engine.index.embedder.name
    with store.read() as tx:
        opened = Check("store", True, f"{store.location}, format {tx.setting('format')}")
    try:
        with store.read() as tx:
            passages.require_embedder(tx, name)
            dimensions = passages.dimensions(tx, name)
        passages.require_dimensions(name, dimensions, engine.index.try_embedder())
        embedding = Check("embedder", True, name)
    except WellkeptError as error:
        embedding = Check("embedder", False, str(error))
    zone = Check("time zone", True, str(engine.clock.timezone))
    index = [repair.check(engine), unembedded.check(engine), *languages.checks(engine)]
    return [opened, *store.check(), embedding, *index, zone]


def embedder_of(store: Store) -> str | None:
    with store.read() as tx:
        return tx.setting("embedder")


def encryption_key(given: str | None, variable: str = "WELLKEPT_ENCRYPTION_KEY") -> str | None:
    """The key that was given, or else the one in the environment."""
    key = os.environ.get(variable) or None if given is None else given
    return None if key is None else checks.text(key, "The encryption key")


def restore(
    backup: Path,
    target: Target,
    key: str | None,
    backup_key: str | None,
    confirm: Callable[[str], object] | None,
) -> str:
    """Put a backup in the place of a SQLite store, and return the store's path."""
    from wellkept.storage import restoring

    if is_server(target):
        raise LocalOnly("A backup is restored by whoever runs the server, with its database.")
    if "://" in (location := locate(target)):
        raise InvalidInput(
            "Only a SQLite store is restored in place. For PostgreSQL, give a dump to pg_restore, "
            "or fill a new database from a backup: "
            "wellkept export --all --db BACKUP | wellkept import - --db URL"
        )
    key = encryption_key(key)
    backup_key = encryption_key(backup_key, "WELLKEPT_BACKUP_ENCRYPTION_KEY")
    path = Path(location).expanduser().absolute()
    restoring.restore(backup.expanduser(), path, key or backup_key, backup_key, confirm)
    return str(path)


def set_key(store: Store, key: str, *, first: bool) -> None:
    """Encrypt a plain store with its `first` key, or change the key of an encrypted one."""
    if not isinstance(store, SqliteStore):
        raise InvalidInput(
            "Encryption applies to SQLite only. For PostgreSQL, encrypt the server's disk."
        )
    if first and store.encrypted:
        raise InvalidInput("This store is already encrypted. To change its key, use rekey.")
    if not (first or store.encrypted):
        raise InvalidInput("This store has no key yet. To give it one, use encrypt.")
    store.rekey(checks.text(key, "The encryption key" if first else "The new encryption key"))
