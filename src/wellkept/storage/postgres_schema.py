"""Which schema of a PostgreSQL database holds the store.

It is the connection's current schema if that is empty or already holds the store. If it has another
program's tables, the store gets a schema of its own, so that no name can clash, now or later.
"""

from wellkept.errors import StorageError
from wellkept.storage.store import Transaction

_HOLDS_STORE = """
    SELECT count(*) = 3 FROM pg_tables
    WHERE schemaname = :schema AND tablename IN ('settings', 'scopes', 'passages')
"""
_IS_EMPTY = """
    SELECT count(*) = 0 FROM pg_class JOIN pg_namespace ON pg_namespace.oid = relnamespace
    WHERE nspname = :schema
"""
_MAY_FILL = "SELECT has_schema_privilege(oid, 'CREATE') FROM pg_namespace WHERE nspname = :schema"
_OF_PGVECTOR = """
    SELECT nspname FROM pg_extension JOIN pg_namespace ON pg_namespace.oid = extnamespace
    WHERE extname = 'vector'
"""


def find(tx: Transaction) -> str | None:
    """The schema that holds the store, if there is one yet."""
    return next((each for each in _places(tx) if tx.value(_HOLDS_STORE, schema=each)), None)


def choose(tx: Transaction) -> str:
    """The schema for a new store, which is created if need be."""
    current, own = _places(tx)
    may_fill = tx.value(_MAY_FILL, schema=current)
    if may_fill:  # where other programs would look for it, and not in a schema of ours
        tx.run("CREATE EXTENSION IF NOT EXISTS vector")
    if may_fill and tx.value(_IS_EMPTY, schema=current):
        return current
    if tx.value(_MAY_FILL, schema=own):
        return own
    if tx.value("SELECT has_database_privilege(current_database(), 'CREATE')"):
        tx.script(tx.value("SELECT 'CREATE SCHEMA ' || quote_ident(:schema)", schema=own))
        return own
    if may_fill:
        return current  # which works unless a name is in use
    raise StorageError(f"This role may not create tables. {advice(tx)}")


def advice(tx: Transaction) -> str:
    _, own = _places(tx)
    sql = "SELECT quote_ident(:schema) || ' AUTHORIZATION ' || quote_ident(current_user)"
    return f"Have an administrator run: CREATE SCHEMA {tx.value(sql, schema=own)}"


def entering(tx: Transaction, schema: str) -> str:
    """The statement that makes a transaction see the store's tables and pgvector's types."""
    schemas = filter(None, [schema, tx.value(_OF_PGVECTOR)])
    quoted = (tx.value("SELECT quote_ident(:schema)", schema=each) for each in schemas)
    return f"SET LOCAL search_path = {', '.join(quoted)}"


def _places(tx: Transaction) -> tuple[str, str]:
    """The current schema, and its companion. Two search paths never share a store."""
    current = tx.value("SELECT current_schema()") or "public"
    return current, "wellkept" if current == "public" else f"wellkept_{current}"
