"""Queries on scopes as a whole."""

from collections.abc import Collection
from typing import Any

from wellkept.records import SHARED_MARK, Scope, Stats
from wellkept.storage import marks, mentions, threads, unembedded
from wellkept.storage.facts import PAST, UPCOMING
from wellkept.storage.items import LIVE
from wellkept.storage.store import Row, Transaction
from wellkept.storage.threads import EXPIRED, LISTED

BATCH = 100
NAMELESS = "SELECT id FROM scopes WHERE user_id = '' LIMIT 1"
HAS_ITEMS = "SELECT 1 FROM items WHERE scope = scopes.id"
HAS_THREADS = "SELECT 1 FROM threads WHERE scope = scopes.id"


def with_items(
    tx: Transaction, project: str | None = None, environment: str | None = None
) -> list[Scope]:
    condition = f"""
        project = coalesce(:project, project) AND environment = coalesce(:environment, environment)
        AND EXISTS ({HAS_ITEMS})
    """
    return _select(tx, condition, project=project, environment=environment)


def with_anything(tx: Transaction) -> list[Scope]:
    """The scopes that hold an item, a thread or a mark of what is to stay out of them."""
    marked = f"SELECT 1 FROM marks WHERE scope = scopes.id AND kind <> '{marks.ID}'"
    held = HAS_ITEMS, HAS_THREADS, marked, "SELECT 1 FROM taken WHERE scope = scopes.id"
    return _select(tx, " OR ".join(f"EXISTS ({each})" for each in held))


def of_user(tx: Transaction, user: str) -> list[Scope]:
    """The user's scopes in every project and environment, even those with no items."""
    return _select(tx, "user_id = :user", user=user)


def with_expired(tx: Transaction, now: int) -> list[Scope]:
    documents = f"{HAS_ITEMS} AND kind = 'document' AND until <= :now"
    return _select(tx, f"EXISTS ({HAS_THREADS} AND {EXPIRED}) OR EXISTS ({documents})", now=now)


def readers(tx: Transaction, origin: Scope, ids: Collection[int]) -> list[Scope]:
    """The other scopes that may hold recalled copies of these items.

    Anyone in its environment may have read a shared scope. A person's is read only by that person.
    """
    whose = "" if origin.shared else "user_id = :user AND"
    condition = f"""
        {whose} environment = :environment AND id <> :scope
        AND EXISTS (SELECT 1 FROM mentions WHERE scope = scopes.id AND hash IN :hashes)
    """
    names = {"user": origin.user, "environment": origin.environment}
    return _select(tx, condition, hashes=mentions.of_ids(ids), **names) if ids else []


def readable(tx: Transaction, reader: Scope) -> list[Scope]:
    """The other scopes that this one may have recalled from."""
    condition = "environment = :environment AND (user_id = :user OR user_id LIKE :shared)"
    names = {"user": reader.user, "environment": reader.environment, "shared": f"{SHARED_MARK}%"}
    return [each for each in _select(tx, condition, **names) if each != reader]


def has_items(tx: Transaction) -> bool:
    return bool(tx.value("SELECT 1 FROM items WHERE scope = :scope LIMIT 1"))


def item_ids(tx: Transaction) -> list[int]:
    return tx.column("SELECT id FROM items WHERE scope = :scope ORDER BY id")


def stats(tx: Transaction, now: int) -> Stats:
    count = dict(tx.tuples(f"SELECT kind, count(*) {LIVE} GROUP BY kind", now=now))
    past, upcoming = (
        tx.value(f"SELECT count(*) FROM items WHERE scope = :scope AND {which}", now=now)
        for which in (PAST, UPCOMING)
    )
    listed = f"SELECT count(*) FROM threads WHERE scope = :scope AND {LISTED}"
    return Stats(
        facts=count.get("fact", 0) - past - upcoming,
        past_facts=past,
        log_entries=count.get("log", 0),
        threads=tx.value(listed, now=now),
        messages=count.get("message", 0),
        documents=count.get("document", 0),
        pending=unembedded.count(tx),
        upcoming_facts=upcoming,
    )


def delete(tx: Transaction) -> None:
    """Delete the scope, and by cascade all that it holds. Call this within `Store.erasing`.

    SQLite has one writer for all users, so there a large scope only loses its name here. That puts
    it out of reach at once, and the store then deletes it a batch at a time.
    """
    beyond_a_batch = f"SELECT 1 FROM items WHERE scope = :scope LIMIT 1 OFFSET {BATCH}"
    if tx.dialect == "sqlite" and tx.value(beyond_a_batch):
        tx.run("UPDATE scopes SET user_id = '', project = '', environment = id WHERE id = :scope")
    else:
        tx.run("DELETE FROM scopes WHERE id = :scope")


def set_thread_settings_aside(tx: Transaction) -> list[Row]:
    """Store each thread's settings by the digest of its name, and return all that are so stored."""
    for each in threads.every(tx):
        threads.keep_settings(tx, each.name, threads.Settings(each.ttl, each.private))
    return list(tx.rows("SELECT name, ttl, private FROM thread_settings WHERE scope = :scope"))


def add_thread_settings(tx: Transaction, settings: list[Row]) -> None:
    tx.run_many("INSERT INTO thread_settings VALUES (:scope, :name, :ttl, :private)", settings)


def any_nameless(tx: Transaction) -> bool:
    return bool(tx.value(NAMELESS))


def delete_some_nameless(tx: Transaction) -> None:
    """Delete a batch from a scope that has lost its name, or the scope itself once it is empty."""
    scope = tx.value(NAMELESS)
    for table in ("items", "threads"):
        batch = f"SELECT id FROM {table} WHERE scope = :scope ORDER BY id LIMIT {BATCH}"
        sql = f"DELETE FROM {table} WHERE scope = :scope AND id IN ({batch}) RETURNING id"
        if tx.column(sql, scope=scope):
            return
    tx.run("DELETE FROM scopes WHERE id = :scope", scope=scope)


def _select(tx: Transaction, condition: str, /, **parameters: Any) -> list[Scope]:
    sql = f"SELECT user_id, project, environment FROM scopes WHERE user_id <> '' AND ({condition})"
    return [Scope(*row) for row in sorted(tx.tuples(sql, **parameters))]
